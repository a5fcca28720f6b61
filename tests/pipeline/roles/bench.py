"""Drives the roles by hand, from a brief to its result, with no ledger behind them."""

from dataclasses import dataclass, field
from types import SimpleNamespace

from veche_pipeline.roles import critic, planner, router, specialist, synthesis
from veche_pipeline.steps.step import Services, Step
from veche_pipeline.teams.team import Team
from veche_schemas.json_form import from_dict
from veche_schemas.v1.envelope_pb2 import Brief, Turn
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Result, Usage
from veche_schemas.v1.task_pb2 import Task

ROLES = {
    "planner": planner.plan,
    "specialist": specialist.investigate,
    "critic": critic.review,
    "synthesis": synthesis.synthesize,
}


class Rules:
    """Stands in for a memory that holds no triples, and nothing beyond the brief."""

    async def select(self, task, **_):
        return SimpleNamespace(memories=())

    async def decide(self, task, *, team, facts=(), extracted=(), asks=None, **_):
        asks = task.ask if asks is None else asks
        verdict = team.ontology.knowledge().decide([*task.facts, *facts], asks, extracted=extracted)
        return SimpleNamespace(verdict=verdict, memory_ids=())


class Journal:
    async def once(self, key, produce):
        return await produce()

    def read(self, memory_ids):
        pass


@dataclass
class Run:
    result: Result = None
    sent: list = field(default_factory=list)
    critiques: list = field(default_factory=list)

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
    models: object
    team: Team = field(default_factory=lambda: Team.from_files("test", {}))
    chat: object = None
    arrival: object = list  # Puts the history in the order in which it arrived.

    async def run(self, question, documents=(), *, memories=(), turns=(), sent_at=None, accepted_at=None, **fields):
        """A document or a memory may be just its text."""
        documents = [{"id": f"d{n}"} | _record(given) for n, given in enumerate(documents, 1)]
        task = from_dict({"id": "t1", "tenant": "acme", "question": question, "documents": documents} | fields, Task)
        known = {"tenant": "acme", "kind": "fact", "source": "operator"}
        recalled = [from_dict(known | {"id": f"m{n}"} | _record(given), Memory) for n, given in enumerate(memories, 1)]
        verdict = (await Rules().decide(task, team=self.team)).verdict
        brief = Brief(
            task=task,
            sent_at=sent_at,
            accepted_at=accepted_at,
            route=router.choose_route(task, recalled, self.team)[0],
            memories=recalled,
            conclusions=verdict.conclusions,
            violations=verdict.violations,
            turns=[Turn(question=asked, answer=answer) for asked, answer in turns],
        )
        return await self.carry(brief)

    async def carry(self, brief):
        run, services = Run(), Services(Rules(), self.models, self.chat)
        due = router.opening(brief, self.team)
        while run.result is None:
            run.sent += due
            steps = due[-1:] if due[0].receiver == "critic" else due
            due = []
            for envelope in steps:
                step = Step(envelope, brief, self.arrival(run.sent), self.team, services, Journal(), Usage())
                outcome = await ROLES[envelope.receiver](step)
                due += outcome.envelopes
                if outcome.HasField("critique"):
                    run.critiques.append(outcome.critique)
                if outcome.HasField("result"):
                    run.result = outcome.result
        run.sent += due
        run.result.route = brief.route
        return run


def _record(given):
    return {"text": given} if isinstance(given, str) else given
