"""Memory on a real database, with short ways to write to it and read from it."""

import itertools
import zlib
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace
from unittest.mock import AsyncMock

import numpy as np
import yaml

from tests.support.clock import MovableClock
from veche_pipeline.memory.parts import MemoryParts, open_memory
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.teams.team import Team
from veche_pipeline.text import terms
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.task_pb2 import Task

ONTOLOGY = b"""
@prefix : <https://example.org/shop#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:Vip a owl:Class . :Regular a owl:Class ; owl:disjointWith :Vip . :Blocked a owl:Class . :Customer a owl:Class .
:Favoured a owl:Class . :Welcome a owl:Class .
:livesIn a owl:ObjectProperty, owl:FunctionalProperty . :suppliedBy a owl:ObjectProperty .
"""
RULES = b"""
favour: Vip(?c) -> Favoured(?c)
welcome: Customer(?c) ^ not Blocked(?c) -> Welcome(?c)
"""
_numbers = itertools.count()


def team_with(**policy):
    return _team(yaml.safe_dump({"memory": policy}).encode())


@cache
def _team(config):
    return Team.from_files("shop", {"team.yaml": config, "shop.ttl": ONTOLOGY, "shop.swrl": RULES})


def fact(statement):
    return dict(zip(("subject", "predicate", "object"), statement.split(), strict=True))


def record(id_, text, **fields):
    defaults = {"id": id_, "tenant": "acme", "kind": "fact", "source": "operator", "text": text}
    return from_dict(defaults | fields, Memory)


class WordEmbedder:
    """Texts are as close as the words that they share. It lets tests of governance run without a model."""

    def __init__(self, name="words", dimensions=256):
        self.name, self.dimensions, self.seen = name, dimensions, []

    async def embed(self, texts):
        self.seen += texts
        rows = np.zeros((len(texts), self.dimensions), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for term in terms(text) or [text]:
                row[zlib.crc32(term.encode()) % self.dimensions] += 1
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@dataclass
class World:
    memory: MemoryParts
    clock: MovableClock
    team: Team = field(default_factory=team_with)

    @property
    def pool(self):
        return self.memory.log.pool

    def tick(self):
        self.clock.advance(milliseconds=1)
        return self.clock()

    async def add_all(self, records, sent_at=None):
        return await self.memory.writer.add(records, team=self.team, sent_at=sent_at or self.tick())

    async def receipt(self, id_, text, *, sent_at=None, **fields):
        return (await self.add_all([record(id_, text, **fields)], sent_at))[0]

    async def add(self, id_, text, **fields):
        return short_name(await self.receipt(id_, text, **fields), "status")

    async def do(self, **command):
        defaults = {"id": f"command-{next(_numbers)}", "tenant": "acme", "actor": "olga"}
        return await self.memory.commands.execute(
            from_dict(defaults | command, MemoryCommand), team=self.team, sent_at=self.tick()
        )

    async def get(self, id_, tenant="acme"):
        return await self.memory.history.memory(tenant, id_)

    async def status(self, id_):
        return short_name(await self.get(id_), "status")

    async def context(self, question, *, options=None, **task):
        task = from_dict({"tenant": "acme", "question": question} | task, Task)
        return (await self.memory.reader.select(task, team=self.team, **(options or {}))).context

    async def selected(self, question, **task):
        return [candidate.id for candidate in (await self.context(question, **task)).included]

    async def left_out(self, question, **task):
        return {
            candidate.id: short_name(candidate, "reason")
            for candidate in (await self.context(question, **task)).excluded
        }

    async def truth(self, ask, *, options=None, **task):
        task = from_dict({"tenant": "acme", "ask": [ask]} | task, Task)
        decision = await self.memory.reader.decide(task, team=self.team, **(options or {}))
        return short_name(decision.verdict.conclusions[0], "truth")


@asynccontextmanager
async def open_world(pool, data, *, clock=None, models=None, embedder=None, qdrant=None, same_key=None):
    """Each stands for one process: it has views and caches of its own."""
    clock = clock or MovableClock()
    embedder = embedder or WordEmbedder()
    models = models or SimpleNamespace(embedder=embedder, word_table=AsyncMock(return_value=None), nli=None)
    async with open_memory(
        pool, models, MemorySettings(qdrant=qdrant), data=data, clock=clock, same_key=same_key
    ) as memory:
        yield World(memory, clock)


async def dump(pool):
    """Every value of every table."""
    tables = await pool.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    rows = [row for table in tables for row in await pool.fetch(f"SELECT * FROM {table['tablename']}")]
    return b"\n".join(value if isinstance(value, bytes) else str(value).encode() for row in rows for value in row)
