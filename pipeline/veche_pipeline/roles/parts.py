"""A task's work so far, arranged by the parts of its plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from veche_pipeline.evidence.sources import Place, SourceText
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.v1.critique_pb2 import Objection
from veche_schemas.v1.envelope_pb2 import Assignment, Finding
from veche_schemas.v1.result_pb2 import BASIS_COMPUTED, BASIS_INFERRED, Claim


@dataclass(frozen=True, eq=False)
class Work:
    """One agent's one try."""

    agent: Agent
    intent: str
    round: int
    assignment: Assignment
    finding: Finding


@dataclass(frozen=True, eq=False)
class Backed:
    """A claim whose evidence the critic has found for itself."""

    claim: Claim
    sources: Sequence[SourceText]
    work: Work
    observed: bool = False  # A tool's code wrote it.
    places: Sequence[Place] = ()
    short_answer: str = ""  # It stands or falls with this claim.

    @property
    def agent(self) -> Agent:
        return self.work.agent

    @property
    def is_concluded(self) -> bool:
        return is_concluded(self.claim)


@dataclass(eq=False)
class Part:
    """The critic fills in `claims` and `objections` as it reviews."""

    number: int
    tries: list[Work] = field(default_factory=list)
    claims: list[Backed] = field(default_factory=list)
    objections: list[Objection] = field(default_factory=list)  # Those that more work could answer.
    lost_a_conclusion: bool = False  # One of its latest try, which a model wrote.

    @property
    def question(self) -> str:
        return self.tries[0].assignment.question

    @property
    def latest(self) -> Work:
        return self.tries[-1]

    @property
    def failed(self) -> bool:
        return self.latest.finding.HasField("error")

    @property
    def is_answered(self) -> bool:
        """A duty can also be done by a tool that only reports facts."""
        if not self.question:
            return not self.failed
        return bool(self.claims) or (self.is_duty and bool(self.latest.finding.facts))

    @property
    def is_duty(self) -> bool:
        """True also of a part with no question, which only runs an agent's inspectors."""
        return self.question == self.tries[0].agent.duty


def is_concluded(claim: Claim) -> bool:
    """Whether it is in a model's words."""
    return claim.basis in (BASIS_COMPUTED, BASIS_INFERRED)


def parts_of(step: Step) -> list[Part]:
    """In the plan's order, whichever order the findings arrived in."""
    findings = {(sent.round, sent.part): sent.finding for sent in step.history if sent.HasField("finding")}
    assigned = {(sent.round, sent.part): sent for sent in step.history if sent.HasField("assignment")}
    parts: dict[int, Part] = {}
    for key in sorted(findings):
        sent = assigned[key]
        work = Work(
            step.team.config.roster[sent.assignment.agent], sent.intent, sent.round, sent.assignment, findings[key]
        )
        parts.setdefault(sent.assignment.part, Part(sent.assignment.part)).tries.append(work)
    return list(parts.values())
