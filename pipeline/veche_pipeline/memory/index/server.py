"""A collection on a Qdrant server, which every process shares."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from qdrant_client import AsyncQdrantClient
from qdrant_client import models as q
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from veche_pipeline.memory.index.contract import (
    DENSE,
    LEXICAL,
    OUTDATED,
    TERMS_VERSION,
    Point,
    Search,
    place_at,
    point_id,
)
from veche_pipeline.memory.index.refusals import error_for
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.store.rows import Place
from veche_schemas.errors import Unavailable

_FIELDS: dict[str, q.PayloadSchemaType | q.KeywordIndexParams] = {
    "scope": q.KeywordIndexParams(type=q.KeywordIndexType.KEYWORD, is_tenant=True),
    "gate": q.PayloadSchemaType.INTEGER,
    "kind": q.PayloadSchemaType.INTEGER,
    "observed": q.PayloadSchemaType.INTEGER,
    "expires": q.PayloadSchemaType.FLOAT,
}
# A server takes 32 MiB a request unless its owner has set less.
_REQUEST_BYTES = 4 * 2**20
_IDS_A_REQUEST = 20_000


def connect(settings: MemorySettings) -> AsyncQdrantClient:
    key = settings.qdrant_key.get_secret_value() if settings.qdrant_key else None
    # Left to itself, the client would take a URL without a port for port 6333.
    return AsyncQdrantClient(url=settings.qdrant, port=None, api_key=key, timeout=10, check_compatibility=False)


class ServerIndex:
    """Each scope's revision is a point in the collection itself, so a collection that was lost fills up again."""

    shared = True

    def __init__(self, client: AsyncQdrantClient, collection: str, dimensions: int) -> None:
        self._client = client
        self._collection = collection
        self._dimensions = dimensions
        self._exists = False
        self._creating = asyncio.Lock()

    async def revision(self, scope: str) -> int:
        with self._outages():
            await self._create()
            marks = await self._client.retrieve(self._collection, [str(UUID(scope))])
        if not (marks and (mark := marks[0].payload)):
            return 0
        return int(mark["revision"]) if mark.get("terms") == TERMS_VERSION else OUTDATED

    async def apply(self, scope: str, revision: int, points: Sequence[Point], removed: Sequence[Place]) -> None:
        with self._outages():
            await self._create()
            for batch in _in_requests(points):
                await self._client.upsert(self._collection, [_point(point) for point in batch])
            for ids in _ids_in_requests(removed):
                await self._client.delete(self._collection, q.PointIdsList(points=ids))
            mark = q.PointStruct(id=str(UUID(scope)), vector={}, payload={"revision": revision, "terms": TERMS_VERSION})
            await self._client.upsert(self._collection, [mark])

    async def search(self, search: Search) -> tuple[list[Place], list[Place]]:
        in_scope = q.FieldCondition(key="scope", match=q.MatchAny(any=list(search.scopes)))
        shut = _shut(search)
        required: list[q.Condition] = [in_scope]
        if search.period:
            required.append(q.FieldCondition(key="observed", range=q.Range(gte=search.period[0], lt=search.period[1])))
        eligible = q.Filter(must=required, must_not=[shut])
        dense = search.dense.tolist()
        lexical = q.SparseVector(indices=list(search.terms), values=[1.0] * len(search.terms))
        own_idf = q.SearchParams(idf=q.IdfCorpusParams(corpus=q.Filter(must=[in_scope])))
        ways = [q.Prefetch(limit=search.limit, query=lexical, using=LEXICAL, filter=eligible, params=own_idf)]
        if search.trust_dense:
            ways.append(q.Prefetch(limit=search.limit, query=dense, using=DENSE, filter=eligible))
        best = q.QueryRequest(limit=search.limit, query=q.RrfQuery(rrf=q.Rrf(k=10)), prefetch=ways)
        query, using = (dense, DENSE) if search.trust_dense else (lexical, LEXICAL)
        near = q.QueryRequest(
            limit=search.near_limit, query=query, using=using, filter=q.Filter(must=[*required, shut])
        )
        with self._outages():
            await self._create()
            replies = await self._client.query_batch_points(self._collection, [best, near])
        found, nearest = ([place_at(UUID(str(point.id))) for point in reply.points] for reply in replies)
        return found, nearest

    async def holds(self, places: Sequence[Place]) -> int:
        with self._outages():
            await self._create()
            held = 0
            for ids in _ids_in_requests(places):
                held += len(await self._client.retrieve(self._collection, ids, with_payload=False))
            return held

    async def drop(self) -> None:
        with self._outages():
            await self._client.delete_collection(self._collection)

    async def close(self) -> None:
        await self._client.close()

    async def _create(self) -> None:
        if self._exists:
            return
        async with self._creating:
            if self._exists:
                return
            if not await self._client.collection_exists(self._collection):
                await self._create_collection()
            for field, schema in _FIELDS.items():
                await self._client.create_payload_index(self._collection, field, schema)
            self._exists = True

    async def _create_collection(self) -> None:
        try:
            await self._client.create_collection(
                self._collection,
                vectors_config={DENSE: q.VectorParams(size=self._dimensions, distance=q.Distance.DOT)},
                sparse_vectors_config={LEXICAL: q.SparseVectorParams(modifier=q.Modifier.IDF)},
                # Every search names its scopes, so the graphs are built for each scope and not for the whole.
                hnsw_config=q.HnswConfigDiff(m=0, payload_m=16),
            )
        except UnexpectedResponse:
            # Another process may have been quicker. Servers differ in the status that they give for that.
            if not await self._client.collection_exists(self._collection):
                raise

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except UnexpectedResponse as error:
            self._exists = False
            raise error_for(error) from error
        except (ResponseHandlingException, ResourceExhaustedResponse) as error:
            raise Unavailable("Qdrant is away or busy. Check VECHE_QDRANT.") from error


def _ids(places: Sequence[Place]) -> list[q.ExtendedPointId]:
    return [str(point_id(place)) for place in places]


def _ids_in_requests(places: Sequence[Place]) -> Iterator[list[q.ExtendedPointId]]:
    return (_ids(places[start : start + _IDS_A_REQUEST]) for start in range(0, len(places), _IDS_A_REQUEST))


def _in_requests(points: Sequence[Point]) -> Iterator[list[Point]]:
    """In JSON a number takes up to 24 bytes, and a term's number 11 more."""
    batch: list[Point] = []
    size = 0
    for point in points:
        own = 300 + 24 * len(point.dense) + 35 * len(point.lexical)
        if batch and size + own > _REQUEST_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(point)
        size += own
    if batch:
        yield batch


def _point(point: Point) -> q.PointStruct:
    lexical = q.SparseVector(indices=list(point.lexical), values=list(point.lexical.values()))
    vectors = {DENSE: point.dense.tolist(), LEXICAL: lexical}
    return q.PointStruct(id=str(point_id(point.place)), vector=vectors, payload=point.payload())


def _shut(search: Search) -> q.Filter:
    reasons: list[q.Condition] = [
        q.FieldCondition(key="gate", range=q.Range(gt=search.clearance)),
        q.FieldCondition(key="expires", range=q.Range(lte=search.now)),
    ]
    if search.kinds is not None:
        opened = q.FieldCondition(key="kind", match=q.MatchAny(any=list(search.kinds) or [0]))
        reasons.append(q.Filter(must_not=[opened]))
    if search.exclude:
        reasons.append(q.HasIdCondition(has_id=_ids(search.exclude)))
    return q.Filter(
        should=reasons, must_not=[q.HasIdCondition(has_id=_ids(search.include))] if search.include else None
    )
