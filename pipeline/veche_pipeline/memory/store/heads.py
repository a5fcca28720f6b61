"""How far the log has come for a reader. Asking is the one round trip that every task makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.store.scopes import scopes_open_to
from veche_schemas.errors import CannotStart, Unavailable
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.task_pb2 import Task

SQL = statements(Path(__file__).with_suffix(".sql"))


class VectorStore(NamedTuple):
    generation: UUID
    embedder: str | None
    reindexing: bool

    def require(self, embedder: str) -> None:
        """Raises unless the stored vectors can be compared with this embedder's."""
        if self.reindexing:
            raise Unavailable("Memory is being reindexed. If that was interrupted, run `veche memory reindex` again.")
        if self.embedder not in (None, embedder):
            raise CannotStart(
                f"The memories were embedded with {self.embedder}, and the settings name {embedder}. Nothing is lost: "
                "set VECHE_EMBEDDER back, or run `veche memory reindex` to move them to the new model."
            )


@dataclass(frozen=True, slots=True)
class Head:
    store: VectorStore
    revision: int
    tenant_scope: str
    # The revision of each scope that is open to the reader and has ever held a memory.
    scopes: dict[str, int]
    # The same, counting only constraints and memories with triples.
    standing: dict[str, int]


async def read_heads(database: Pool | Connection, readers: Sequence[Task | Memory]) -> list[Head]:
    """One for each reader, from one snapshot."""
    places = [(reader.tenant, reader.user, reader.project, reader.session) for reader in readers]
    opened = {place: scopes_open_to(reader) for place, reader in dict(zip(places, readers, strict=True)).items()}
    tenants, wanted = {place[0] for place in opened}, {scope for scopes in opened.values() for scope in scopes}
    (row,) = await database.fetch(SQL["heads"], [*tenants], [*wanted])
    store = VectorStore(row["generation"], row["embedder"], row["reindexing"])
    revisions = dict(zip(row["tenants"] or (), row["tenant_revisions"] or (), strict=True))
    latest = dict(zip(row["scopes"] or (), row["revisions"] or (), strict=True))
    standing = dict(zip(row["scopes"] or (), row["standing"] or (), strict=True))
    heads = {
        place: Head(
            store,
            revisions.get(place[0], 0),
            scopes[0],
            {scope: latest[scope] for scope in scopes if scope in latest},
            {scope: standing[scope] for scope in scopes if standing.get(scope)},
        )
        for place, scopes in opened.items()
    }
    return [heads[place] for place in places]


async def read_store(database: Pool | Connection) -> VectorStore:
    (row,) = await database.fetch(SQL["store"])
    return VectorStore(*row)
