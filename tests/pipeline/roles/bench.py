"""Runs a task in the sandbox, on real memory, and keeps all that its roles said to each other."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from veche_consumers.cli.sandboxing import sandbox_of
from veche_consumers.runtime import Runtime, open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_pipeline.roles import intake
from veche_pipeline.teams.team import Team
from veche_schemas.json_form import from_dict
from veche_schemas.v1.envelope_pb2 import Turn
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task


@dataclass
class Run:
    result: Result
    outcomes: list

    @property
    def sent(self):
        return [envelope for outcome in self.outcomes for envelope in outcome.envelopes]

    @property
    def critiques(self):
        return [outcome.critique for outcome in self.outcomes if outcome.HasField("critique")]

    @property
    def assignments(self):
        return [(sent.round, sent.intent, sent.assignment.agent) for sent in self.sent if sent.HasField("assignment")]

    @property
    def remembered(self):
        return [memory for sent in self.sent for memory in sent.remembrance.memories]

    @property
    def quotes(self):
        return [evidence.quote for claim in self.result.claims for evidence in claim.evidence]

    def gate(self, name):
        return next(gate for gate in self.result.gates if gate.name == name)


@dataclass
class Bench:
    runtime: Runtime
    models: SmallModels
    team: Team = field(default_factory=lambda: Team.from_files("test", {}))
    chat: object = None

    async def run(self, question, documents=(), *, memories=(), turns=(), sent_at=None, accepted_at=None, **fields):
        """A document or a memory may be just its text. The memories are never stored, and all of them are recalled."""
        documents = [{"id": f"d{n}"} | _record(given) for n, given in enumerate(documents, 1)]
        task = from_dict({"id": "t1", "tenant": "acme", "question": question, "documents": documents} | fields, Task)
        known = {"tenant": "acme", "kind": "fact", "source": "operator", "sensitivity": "internal"}
        extra = [from_dict(known | {"id": f"m{n}"} | _record(given), Memory) for n, given in enumerate(memories, 1)]
        services = replace(self.runtime.services, models=self.models, chat=self.chat)
        sandbox = replace(sandbox_of(self.runtime, extra), services=services)
        now = accepted_at or self.runtime.clock()
        begun = intake.prepare(task, self.team, sent_at=sent_at or now, now=now).brief
        begun.turns.extend(Turn(question=asked, answer=answer) for asked, answer in turns)
        outcomes = []
        return Run(await sandbox.carry_out(begun, self.team, watch=outcomes.extend), outcomes)


@asynccontextmanager
async def words_only_bench(**settings):
    """For programs outside pytest. It has no reranker, reader or NLI. Without `postgres`, it embeds one in `data`."""
    async with (
        open_runtime(Settings(**settings)) as runtime,
        SmallModels(SmallModelSettings(reranker=False, reader=False, nli=False)) as models,
    ):
        yield Bench(runtime, models)


def _record(given):
    return {"text": given} if isinstance(given, str) else given
