"""A table of staff as Debezium would stream it, and the rules that read it."""

import json
from dataclasses import dataclass, field
from functools import cache

import yaml

from tests.pipeline.memory.world import World
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.teams.team import Team
from veche_schemas.enums import short_name
from veche_schemas.v1.task_pb2 import Task

ONTOLOGY = b"""
@prefix : <https://example.org/people#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Employee a owl:Class . :Manager a owl:Class . :Staffed a owl:Class . :Room a owl:Class ; owl:disjointWith :Employee .
:level a owl:DatatypeProperty, owl:FunctionalProperty ; rdfs:range xsd:integer .
:salary a owl:DatatypeProperty ; rdfs:range xsd:decimal .
:hired a owl:DatatypeProperty ; rdfs:range xsd:date .
:seen a owl:DatatypeProperty ; rdfs:range xsd:dateTime .
:notes a owl:DatatypeProperty ; rdfs:range xsd:string .
:desk a owl:ObjectProperty, owl:InverseFunctionalProperty ; rdfs:range :Room .
"""
RULES = b"""
manager: level(?e, ?l) ^ ?l >= 5 -> Manager(?e)
staffed: desk(?e, ?r) -> Staffed(?r)
"""
STAFF = {"format": "debezium", "into": "memory", "tenant": "acme", "id": "code", "facts": {"level": "level"}}


def team_with(memory=None, **staff):
    config = {key: value for key, value in (STAFF | staff).items() if value is not None}
    return _team(yaml.safe_dump({"inputs": {"staff": config}, "memory": memory or {}}, sort_keys=False).encode())


@cache
def _team(config):
    return Team.from_files("people", {"team.yaml": config, "people.ttl": ONTOLOGY, "people.swrl": RULES})


def person(code, level, **more):
    return {"code": code, "level": level} | more


@dataclass
class Table:
    world: World
    offsets: dict = field(default_factory=dict)
    lsn: int = 100

    def use(self, **config):
        self.world.team = team_with(**config)

    def now(self):
        return int(self.world.tick().timestamp() * 1000)

    def message(self, value, key, partition=0):
        offset = self.offsets[partition] = self.offsets.get(partition, -1) + 1
        value = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
        return ChangeEvent(value, self.now(), "hr.staff", offset, partition, key and json.dumps(key).encode())

    def event(self, op, after=None, *, before=None, key=None, partition=0, **source):
        self.lsn += 10
        now, row = self.now(), after or before
        source = {"connector": "postgresql", "ts_ms": now, "lsn": self.lsn} | source
        envelope = {"op": op, "before": before, "after": after, "ts_ms": now, "source": source}
        return self.message(envelope, key or (row and {"code": row.get("code")}), partition)

    def sent_again(self, event):
        """As a mirror would: the same bytes at a new offset and time."""
        return self.message(event.value, None, event.partition)._replace(key=event.key)

    async def apply(self, *events, **options):
        return await self.world.memory.changes.apply(events, team=self.world.team, name="staff", **options)

    async def statuses(self, *events):
        return [short_name(receipt, "status") for receipt in await self.apply(*events)]

    async def revision(self):
        return await self.world.memory.history.head("acme")

    async def values(self, predicate="level", tenant="acme", **options):
        task = Task(tenant=tenant, ask=[f"{predicate}(?who, ?what)"])
        decision = await self.world.memory.reader.decide(task, team=self.world.team, **options)
        return {each.bindings["who"]: each.bindings["what"] for each in decision.verdict.conclusions[0].answers}

    async def levels(self, **options):
        return {who: int(level) for who, level in (await self.values(**options)).items()}
