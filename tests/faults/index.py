"""A stand-in for a Qdrant server that can go away: its REST routes, on qdrant-client's local mode.

Its statuses, its form of error and its limit on a request's size are a server's. Local mode scans every point, so each
scope gets a collection of its own, and a search of several scopes is answered from the first.
"""

from collections import defaultdict
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic_core import to_json
from qdrant_client import QdrantClient
from qdrant_client import models as q

_DONE = {"operation_id": 0, "status": "completed"}
_MOST_BYTES = 32 * 2**20


def _error(status, explanation):
    return web.json_response({"status": {"error": explanation}, "time": 0}, status=status)


@dataclass
class Index:
    url: str = ""
    away: bool = False
    refusals: int = 0
    # The status and the explanation with which every write of points is refused.
    refuses_writes: tuple[int, str] | None = None
    conflicts: int = 0
    _client: QdrantClient = field(default_factory=lambda: QdrantClient(":memory:"))
    _layout: q.CreateCollection | None = None
    _scope_of: dict[str, str] = field(default_factory=dict)

    def lose_everything(self):
        self._client, self._layout, self._scope_of = QdrantClient(":memory:"), None, {}

    async def serve(self, request):
        route = request.match_info["route"]
        body = await request.json() if request.can_read_body else None
        if self.away:
            self.refusals += 1
            return web.Response(status=503)
        if self._layout is None and route not in ("", "/exists"):
            return _error(404, "Not found: there is no such collection.")
        if (request.content_length or 0) > _MOST_BYTES:
            return _error(400, "Payload error: the body is larger than allowed.")
        if (request.method, route) == ("PUT", "") and self._layout:
            self.conflicts += 1
            return _error(409, "Wrong input: the collection exists.")
        if self.refuses_writes and (request.method, route) in (("PUT", "/points"), ("POST", "/points/delete")):
            return _error(*self.refuses_writes)
        return web.json_response(body=to_json({"status": "ok", "result": self._answer(request.method, route, body)}))

    def _answer(self, method, route, body):
        match method, route:
            case "GET", "/exists":
                return {"exists": self._layout is not None}
            case "PUT", "":
                self._layout = q.CreateCollection(**body)
                return True
            case "PUT", "/points":
                self._upsert([q.PointStruct(**point) for point in body["points"]])
            case "POST", "/points":
                return [
                    point for scope, ids in self._by_scope(body["ids"]) for point in self._client.retrieve(scope, ids)
                ]
            case "POST", "/points/delete":
                for scope, ids in self._by_scope(body["points"]):
                    self._client.delete(scope, q.PointIdsList(points=ids))
            case "POST", "/points/query/batch":
                (scope, *_) = body["searches"][-1]["filter"]["must"][0]["match"]["any"]
                return self._client.query_batch_points(self._collection(scope), q.QueryRequestBatch(**body).searches)
            case _:
                assert route == "/index", route
        return _DONE

    def _upsert(self, points):
        for point in points:
            self._scope_of[point.id] = self._collection(point.payload.get("scope", "revisions"))
            self._client.upsert(self._scope_of[point.id], [point])

    def _by_scope(self, ids):
        grouped = defaultdict(list)
        for known in filter(self._scope_of.__contains__, ids):
            grouped[self._scope_of[known]].append(known)
        return grouped.items()

    def _collection(self, scope):
        if not self._client.collection_exists(scope):
            self._client.create_collection(scope, self._layout.vectors, self._layout.sparse_vectors)
        return scope


@asynccontextmanager
async def stand_in_index():
    index, app = Index(), web.Application(client_max_size=2**26)
    app.router.add_route("*", "/collections/{name}{route:.*}", index.serve)
    async with TestServer(app) as server:
        index.url = str(server.make_url(""))
        yield index
