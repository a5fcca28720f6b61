"""A Qdrant Edge replica that lives as long as its process."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import qdrant_edge as q
from filelock import FileLock, Timeout

from veche_pipeline.memory.index.contract import DENSE, LEXICAL, Point, Search, place_at, point_id
from veche_pipeline.memory.store.rows import Place
from veche_schemas.errors import CannotStart

_OPEN = (0, float("inf"))
_SPARE_BYTES = 32 * 2**20


class EdgeIndex:
    shared = False

    def __init__(self, replicas: Path, dimensions: int) -> None:
        """Takes a folder of its own under `replicas`, since a shard has one opener."""
        try:
            replicas.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(replicas / "lock"):
                _remove_abandoned(replicas)
                _require_room(replicas, ())
                self._folder = Path(tempfile.mkdtemp(dir=replicas))
                self._owner = FileLock(self._folder / "owner", thread_local=False)
                self._owner.acquire()
            (self._folder / "shard").mkdir()
        except OSError as error:
            raise CannotStart(f"VECHE_DATA: cannot keep the search index in {replicas}: {error.strerror}.") from error
        config = q.EdgeConfig(
            vectors={DENSE: q.EdgeVectorParams(dimensions, q.Distance.Dot, datatype=q.VectorStorageDatatype.Float16)},
            sparse_vectors={LEXICAL: q.EdgeSparseVectorParams(modifier=q.Modifier.Idf)},
            on_disk_payload=False,
            wal_enabled=False,  # Postgres is the log.
            max_search_threads=1,
        )
        self._shard = q.EdgeShard.create(str(self._folder / "shard"), config)
        for field, schema in (
            ("scope", q.PayloadSchemaType.Keyword),
            ("gate", q.PayloadSchemaType.Integer),
            ("kind", q.PayloadSchemaType.Integer),
            ("observed", q.PayloadSchemaType.Integer),
            ("expires", q.PayloadSchemaType.Float),
        ):
            self._shard.update(q.UpdateOperation.create_field_index(field, schema))
        self._revisions: dict[str, int] = {}
        # By scope, the highest gate and the earliest expiry that it has held. Most searches need neither filter.
        self._limits: dict[str, tuple[int, float]] = {}

    async def revision(self, scope: str) -> int:
        return self._revisions.get(scope, 0)

    async def apply(self, scope: str, revision: int, points: Sequence[Point], removed: Sequence[Place]) -> None:
        _require_room(self._folder, points)
        if points:
            gate, expires = self._limits.get(scope, _OPEN)
            self._limits[scope] = max(gate, *(p.gate for p in points)), min(expires, *(p.expires for p in points))
            self._shard.update(q.UpdateOperation.upsert_points([_point(point) for point in points]))
        if removed:
            self._shard.update(q.UpdateOperation.delete_points([point_id(place) for place in removed]))
        self._revisions[scope] = revision

    async def search(self, search: Search) -> tuple[list[Place], list[Place]]:
        in_scope = _in_scope(search.scopes)
        shut = _shut(search) if self._may_shut_out(search) else None
        required: list[Any] = [in_scope]
        if search.period:
            required.append(q.FieldCondition("observed", range=q.RangeFloat(gte=search.period[0], lt=search.period[1])))
        eligible = q.Filter(must=required, must_not=[shut] if shut else None)
        dense = q.Query.Nearest(search.dense.tolist(), DENSE)
        lexical = q.Query.Nearest(q.SparseVector(list(search.terms), [1.0] * len(search.terms)), LEXICAL)
        own_idf = q.SearchParams(idf=q.IdfParams(q.Filter(must=[in_scope])))
        ways = [q.Prefetch(limit=search.limit, query=lexical, filter=eligible, params=own_idf)]
        if search.trust_dense:
            ways.append(q.Prefetch(limit=search.limit, query=dense, filter=eligible))
        best = q.QueryRequest(limit=search.limit, query=q.Fusion.Rrf(k=10), prefetches=ways)  # type: ignore[arg-type]
        if not shut:
            return self._places(best), []
        near = q.QueryRequest(
            limit=search.near_limit,
            query=dense if search.trust_dense else lexical,
            filter=q.Filter(must=[*required, shut]),
        )
        return self._places(best), self._places(near)

    async def holds(self, places: Sequence[Place]) -> int:
        return len(self._shard.retrieve([point_id(place) for place in places], with_payload=False, with_vector=False))

    async def drop(self) -> None:
        await self.close()

    async def close(self) -> None:
        if self._owner.is_locked:
            self._shard.close()
            self._owner.release()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _may_shut_out(self, search: Search) -> bool:
        limits = (self._limits.get(scope, _OPEN) for scope in search.scopes)
        narrowed = search.kinds is not None or bool(search.exclude)
        return narrowed or any(gate > search.clearance or expires <= search.now for gate, expires in limits)

    def _places(self, request: q.QueryRequest) -> list[Place]:
        return [place_at(point.id) for point in self._shard.query(request)]  # type: ignore[arg-type]


def _require_room(folder: Path, points: Sequence[Point]) -> None:
    """The shard writes to mapped files with holes, so on a full disk the kernel would kill the process unannounced."""
    needed = _SPARE_BYTES + sum(1000 + 4 * len(point.dense) + 16 * len(point.lexical) for point in points)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise CannotStart(
            f"VECHE_DATA: the disk of {folder} is full. The search index needs {needed >> 20} MiB free, "
            f"and there are {free >> 20}."
        )


def _point(point: Point) -> q.Point:
    lexical = q.SparseVector(list(point.lexical), list(point.lexical.values()))
    return q.Point(point_id(point.place), {DENSE: point.dense.tolist(), LEXICAL: lexical}, point.payload())


def _in_scope(scopes: Sequence[str]) -> q.FieldCondition:
    """Matching a single value is a third quicker than matching a list of one."""
    return q.FieldCondition("scope", match=q.MatchValue(scopes[0]) if len(scopes) == 1 else q.MatchAny(list(scopes)))


def _shut(search: Search) -> q.Filter:
    reasons: list[q.ConditionType] = [
        q.FieldCondition("gate", range=q.RangeFloat(gt=search.clearance)),
        q.FieldCondition("expires", range=q.RangeFloat(lte=search.now)),
    ]
    if search.kinds is not None:
        reasons.append(q.FieldCondition("kind", match=q.MatchExcept(list(search.kinds) or [0])))
    if search.exclude:
        reasons.append(q.HasIdCondition({point_id(place) for place in search.exclude}))
    included = q.HasIdCondition({point_id(place) for place in search.include})
    return q.Filter(should=reasons, must_not=[included] if search.include else None)


def _remove_abandoned(replicas: Path) -> None:
    """Those of processes that were killed."""
    for folder in filter(Path.is_dir, replicas.iterdir()):
        try:
            with FileLock(folder / "owner", blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
        except (Timeout, FileNotFoundError):
            continue
