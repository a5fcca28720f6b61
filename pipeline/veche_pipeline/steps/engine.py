"""The thinking that a role hands to its engine. Roles decide what happens next; engines only produce content."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from google.protobuf.struct_pb2 import Struct

from veche_pipeline.steps.step import Step
from veche_schemas.v1.critique_pb2 import Objection
from veche_schemas.v1.envelope_pb2 import Assignment, Finding
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Claim


@dataclass(frozen=True)
class Draft:
    answer: str
    output: Struct | None = None  # Only the fields that do not belong to the rules.
    proposals: Sequence[Memory] = ()  # Only their kind, key and text are read.
    short_answer: str = ""
    working: str = ""  # The calculation behind the answer, if it has one of its own.


@dataclass(frozen=True)
class Opinion:
    objections: Sequence[Objection] = ()
    reviewed: Sequence[int] = ()  # The claims that a model was shown, from 1.


class Engine(Protocol):
    """Each method may raise Failure, which fails the part or the task, or Unavailable, which retries the step."""

    async def plan(self, step: Step) -> Sequence[Assignment]:
        """The parts of the question. One that names no specialist of the team is given to one."""

    async def investigate(self, step: Step, assignment: Assignment) -> Finding:
        """Claims with their evidence. The critic trusts none of it."""

    async def object_to(self, step: Step, claims: Sequence[Claim], short_answers: Sequence[str] = ()) -> Opinion:
        """Objections beyond those that the critic's code finds, to each claim and the short answer that it carries."""

    async def compose(self, step: Step, claims: Sequence[Claim], objection: str = "") -> Draft:
        """One answer from claims that passed. `objection` says why the last one was rejected."""


_SENTENCE_ENDS = (".", "!", "?", '"', "”", "。", "！", "？")


def recital(claims: Sequence[Claim]) -> str:
    """The claims themselves, as one paragraph. One that is no full sentence ends its line."""
    return "".join(claim.text + (" " if claim.text.endswith(_SENTENCE_ENDS) else "\n") for claim in claims).strip()
