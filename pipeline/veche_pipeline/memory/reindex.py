"""Moves every memory to the configured embedder, and starts the index afresh."""

from dataclasses import dataclass
from pathlib import Path

from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.memory.index.view import IndexView
from veche_pipeline.memory.store.heads import read_store
from veche_pipeline.memory.write.writer import PAGE, Progress, embed
from veche_pipeline.models.small.embedders import Embedder
from veche_schemas.errors import Failure
from veche_schemas.v1.memory_pb2 import Memory

SQL = statements(Path(__file__).with_suffix(".sql"))


@dataclass(frozen=True)
class Reindex:
    pool: Pool
    embedder: Embedder
    index: IndexView

    async def outstanding(self) -> int:
        """How many memories have another embedder's vector."""
        return int(await self.pool.fetchval(SQL["count"], self.embedder.name))

    async def run(self, progress: Progress = None) -> None:
        """Selection and writes wait meanwhile. If it is interrupted, run it again, with either embedder."""
        await self.embedder.embed(["A model that cannot be loaded must fail before anything is changed."])
        async with self.pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["wait_for_writers"])
            await connection.execute(SQL["begin"])
        last = ("", "")
        while rows := await self.pool.fetch(SQL["next"], self.embedder.name, *last, PAGE):
            vectors = await embed(self.embedder, [Memory.FromString(row["body"]) for row in rows])
            if failure := next((vector for vector in vectors if isinstance(vector, Failure)), None):
                raise failure
            names = [row["tenant"] for row in rows], [row["id"] for row in rows]
            await self.pool.execute(SQL["replace"], *names, vectors, self.embedder.name)
            last = rows[-1]["tenant"], rows[-1]["id"]
            if progress:
                progress(len(rows))
        await self.index.drop((await read_store(self.pool)).generation)
        await self.pool.execute(SQL["finish"], self.embedder.name)
