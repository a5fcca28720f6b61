"""Times import and selection beside mem0, and one user's selection as the store grows.

Times are milliseconds for each memory or question. Veche's CPU time includes PostgreSQL's.
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Sequence
from pathlib import Path

import numpy as np
import psutil
import uvloop

from benchmarks.memory.corpus import Corpus
from benchmarks.memory.store import TEAM, new_store
from benchmarks.peers import peer_environment, peer_python
from veche_pipeline.core.clock import system_clock
from veche_pipeline.memory.parts import MemoryParts
from veche_pipeline.memory.store.rows import Floats
from veche_pipeline.models.small import catalog
from veche_pipeline.models.small.downloads import prepared
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.task_pb2 import Task

HERE = Path(__file__).parent
QUESTIONS = 300
SLOW_QUESTIONS = 30
PER_USER = 1000

# CPU and wall milliseconds, by the peer's name.
Timings = dict[str, list[float]]


class RandomEmbedder:
    """Fills the store with other users' memories without spending minutes on their vectors."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._random = np.random.default_rng(1)

    async def embed(self, texts: Sequence[str]) -> Floats:
        rows = self._random.standard_normal((len(texts), self._dimensions), np.float32)
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


async def timed(parts: MemoryParts, work: Awaitable[object], count: int) -> list[float]:
    server = psutil.Process(await parts.log.pool.fetchval("SELECT pg_backend_pid()")).parent()

    def cpu_seconds() -> float:
        return time.process_time() + sum(sum(process.cpu_times()[:4]) for process in [server, *server.children()])

    cpu, wall = cpu_seconds(), time.perf_counter()
    await work
    return [1000 * (cpu_seconds() - cpu) / count, 1000 * (time.perf_counter() - wall) / count]


async def add(parts: MemoryParts, notes: Sequence[dict[str, str]]) -> None:
    receipts = await parts.writer.add([from_dict(note, Memory) for note in notes], team=TEAM, sent_at=system_clock())
    assert not any(receipt.HasField("error") for receipt in receipts)


async def ask(parts: MemoryParts, questions: Sequence[str], user: str = "ana") -> None:
    """One at a time, each new to the cache of embeddings."""
    for question in questions:
        selection = await parts.reader.select(Task(tenant="bench", user=user, question=question), team=TEAM)
        assert selection.memories


async def import_and_index(parts: MemoryParts, notes: Sequence[dict[str, str]]) -> None:
    """The index follows the log when a scope is first searched, so that is part of the price."""
    await add(parts, notes)
    await ask(parts, [notes[0]["text"]], notes[0]["user"])


def show(what: str, ours: Sequence[float], peers: Timings | None = None) -> None:
    line = f"{what:<52} CPU {ours[0]:7.2f}  wall {ours[1]:7.2f}"
    for name, theirs in (peers or {}).items():
        line += f"\n    {name:<48} CPU {theirs[0]:7.2f}  wall {theirs[1]:7.2f}"
        line += f"   Veche is {theirs[0] / ours[0]:.1f}x by CPU, {theirs[1] / ours[1]:.1f}x by the clock"
    print(line, flush=True)


def run_peer(
    python: Path, model: Path, notes: Sequence[dict[str, str]], questions: list[str]
) -> tuple[Timings, Timings]:
    """What adding and searching take on each of mem0's stores."""
    job = json.dumps({"notes": [note["text"] for note in notes], "questions": questions})
    with tempfile.TemporaryDirectory(prefix="mem0-home-") as home:
        quiet = peer_environment(Path(home))
        done = subprocess.run(
            [python, HERE / "peer.py", model], input=job, env=quiet, text=True, stdout=subprocess.PIPE, check=True
        )
    stores = json.loads(done.stdout).items()
    return {name: each["add"] for name, each in stores}, {name: each["search"] for name, each in stores}


async def beside_mem0(
    size: int, shapes: Sequence[str], corpus: Corpus, models: SmallModels, python: Path, model: Path
) -> None:
    notes = corpus.notes(size, user="ana")
    adding, searching = await asyncio.to_thread(run_peer, python, model, notes, corpus.questions(SLOW_QUESTIONS, notes))
    print(f"\n{size:,} memories of one user")
    sample = [note["text"] for note in notes[:QUESTIONS]]
    for shape in shapes:
        held = corpus.notes(size, user="ana", threads=True) if shape == "turns" else notes
        async with new_store(models) as parts:
            await import_and_index(parts, corpus.notes(1, user="other"))
            show("the embedder alone, which both pay", await timed(parts, models.embedder.embed(sample), len(sample)))
            show(f"{shape}: import, until searchable", await timed(parts, import_and_index(parts, held), size), adding)
            for cache in ("cold", "warm"):
                times = await timed(parts, ask(parts, corpus.questions(QUESTIONS, held)), QUESTIONS)
                show(f"{shape}: selection, cache {cache} at the start", times, searching)


async def as_the_store_grows(sizes: Sequence[int], corpus: Corpus, models: SmallModels) -> None:
    """Every other user has asked something, so the process's index holds the whole store."""
    print(f"\nOne user with {PER_USER:,} facts")
    notes = corpus.notes(PER_USER, user="ana")
    embed, users = models.embedder.embed, 1
    async with new_store(models) as parts:
        await add(parts, notes)
        for size in sizes:
            models.embedder.embed = RandomEmbedder(models.embedder.dimensions).embed  # type: ignore[method-assign]
            for user in (f"user-{number}" for number in range(users, size // PER_USER)):
                await import_and_index(parts, corpus.notes(PER_USER, user=user))
            models.embedder.embed, users = embed, size // PER_USER  # type: ignore[method-assign]
            await ask(parts, corpus.questions(QUESTIONS, notes))
            times = await timed(parts, ask(parts, corpus.questions(QUESTIONS, notes)), QUESTIONS)
            show(f"selection in a store of {size:,}", times)


async def main(arguments: argparse.Namespace) -> None:
    settings = SmallModelSettings()
    models, model = SmallModels(settings), prepared(catalog.ENGLISH, settings.cache)
    await models.warm()
    tokens = json.loads((model / "tokenizer.json").read_bytes())["model"]["vocab"]
    corpus = Corpus(
        [token for token in sorted(tokens, key=tokens.get) if token.isascii() and token.isalpha()][200:15_000]
    )
    for size in arguments.sizes:
        await beside_mem0(size, arguments.shapes, corpus, models, peer_python(HERE / "peer-requirements.txt"), model)
    if arguments.growth:
        await as_the_store_grows(arguments.growth, corpus, models)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 20_000])
    parser.add_argument("--shapes", nargs="*", choices=["facts", "turns"], default=["facts", "turns"])
    parser.add_argument("--growth", type=int, nargs="*", default=[10_000, 200_000])
    uvloop.run(main(parser.parse_args()))
