"""An expenses team whose inputs read topics of one test's own."""

import json
from dataclasses import dataclass

import pytest
from aiokafka.admin import NewTopic

from tests.support.deployment import Deployment, until
from veche_consumers.kafka.topics import admin_client
from veche_pipeline.teams.team import load_team
from veche_schemas.v1.dead_letter_pb2 import DeadLetter

WORDS = """
@prefix : <https://example.org/expenses#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Claim a owl:Class . :filedBy a owl:ObjectProperty . :approvedBy a owl:ObjectProperty .
:amount a owl:DatatypeProperty ; rdfs:range xsd:decimal . :grade a owl:DatatypeProperty ; rdfs:range xsd:integer .
:decision a owl:DatatypeProperty .
"""
RULES = """
small: amount(?c, ?a) ^ ?a <= {limit} -> decision(?c, "pay")
senior: filedBy(?c, ?e) ^ grade(?e, ?g) ^ ?g >= 5 -> decision(?c, "pay")
approved: approvedBy(?c, ?m) -> decision(?c, "pay")
large: amount(?c, ?a) ^ ?a > 5000 ^ not approvedBy(?c, ?m) -> escalate(?c, "needs a manager")
"""
CHANNELS = "claims", "decisions", "approvals", "staff"


def claim(id_, amount=20, by="e7"):
    return json.dumps({"claimId": id_, "amount": amount, "employee": {"id": by}}).encode()


def change(staff_no, grade, at_ms=1_790_000_000_000):
    row = {"staff_no": staff_no, "grade": grade}
    return json.dumps({"op": "u", "before": None, "after": row, "ts_ms": at_ms, "source": {"ts_ms": at_ms}}).encode()


@dataclass
class Expenses:
    deployment: Deployment

    def topic(self, name):
        return f"shop-{self.deployment.prefix}.{name}"

    async def create(self, *names, **config):
        async with admin_client(self.deployment.settings()) as admin:
            await admin.create_topics([NewTopic(self.topic(name), 2, 1, topic_configs=config) for name in names])

    def folder(self, name="expenses", *, limit=100, others=("approvals", "staff"), **claims):
        """`claims` changes the input of that name."""
        facts = {"amount": "amount", "filedBy": "employee.id"}
        inputs = {
            "claims": {"results": self.topic("decisions"), "id": "claimId", "class": "Claim", "facts": facts} | claims,
            "approvals": {"id": "approvalId", "follows": "claimId", "facts": {"approvedBy": "manager"}},
            "staff": {"format": "debezium", "into": "memory", "id": "staff_no", "facts": {"grade": "grade"}},
        }
        config = {
            "output": {"decision": {"ask": "decision(?task, ?value)", "default": "reject"}},
            "inputs": {
                each: {"topic": self.topic(each), "tenant": "acme"} | inputs[each] for each in ("claims", *others)
            },
        }
        (folder := self.deployment.folder / name).mkdir(exist_ok=True)
        for path, text in (
            ("words.ttl", WORDS),
            ("rules.swrl", RULES.format(limit=limit)),
            ("team.yaml", json.dumps(config)),
        ):
            (folder / path).write_text(text)
        return str(folder)

    def worker(self, **claims):
        return self.deployment.worker(team=self.folder(**claims))

    async def activate(self, worker, *, name="", **claims):
        await worker.runtime.teams.activate(load_team(self.folder("next", **claims)).serving(name))

    async def send(self, name, *values, **options):
        await self.deployment.produce(self.topic(name), *values, **options)

    async def records(self, at_least, name="decisions"):
        async def enough():
            return len(found := await self.deployment.records(self.topic(name))) >= at_least and found

        return await until(enough)

    async def replies(self, at_least, name="decisions"):
        """The last about each task."""
        return {each["task_id"]: each for each in (json.loads(r.value) for r in await self.records(at_least, name))}

    async def decisions(self, at_least):
        return {
            id_: each.get("output", {}).get("decision") or each["error"]
            for id_, each in (await self.replies(at_least)).items()
        }

    async def dead_letters(self, at_least):
        return await self.deployment.messages(self.deployment.topics.dead, DeadLetter, at_least=at_least)


@pytest.fixture
async def expenses(deployment):
    expenses = Expenses(await deployment.set_up())
    await expenses.create(*CHANNELS)
    return expenses
