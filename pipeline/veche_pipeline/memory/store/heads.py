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
    opened = [scopes_open_to(reader) for reader in readers]
    tenants = list({reader.tenant for reader in readers})
    (row,) = await database.fetch(SQL["heads"], tenants, list({scope for scopes in opened for scope in scopes}))
    store = VectorStore(row["generation"], row["embedder"], row["reindexing"])
    revisions = dict(zip(row["tenants"] or (), row["tenant_revisions"] or (), strict=True))
    latest = dict(zip(row["scopes"] or (), row["revisions"] or (), strict=True))
    standing = dict(zip(row["scopes"] or (), row["standing"] or (), strict=True))
    return [
        Head(
            store,
            revisions.get(reader.tenant, 0),
            scopes[0],
            {scope: latest[scope] for scope in scopes if scope in latest},
            {scope: standing[scope] for scope in scopes if standing.get(scope)},
        )
        for reader, scopes in zip(readers, opened, strict=True)
    ]


async def read_store(database: Pool | Connection) -> VectorStore:
    (row,) = await database.fetch(SQL["store"])
    return VectorStore(*row)
