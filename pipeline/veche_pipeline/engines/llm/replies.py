"""What each role's model must reply, and how a reply is read."""

import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.json_schema import SkipJsonSchema

from veche_pipeline.models.chat.reply import storable
from veche_pipeline.tools.definition import link, value
from veche_schemas.v1.rules_pb2 import Fact

_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)


class BadReply(Exception):
    """The reply must be written again. The message is for the model."""


def _strict(schema: dict[str, Any]) -> None:
    """Strict endpoints want every key required and no others allowed. We read replies more leniently."""
    schema.pop("title", None)
    schema.pop("description", None)
    schema.update(required=[*schema["properties"]], additionalProperties=False)
    for member in schema["properties"].values():
        member.pop("title", None)
        member.pop("default", None)


class Shape(BaseModel):
    model_config = ConfigDict(json_schema_extra=_strict, allow_inf_nan=False, protected_namespaces=())


Reply = TypeVar("Reply", bound=Shape)


def _as_text(given: object) -> object:
    """Models write null for nothing, and 550 or true for a short answer."""
    if isinstance(given, bool):
        return "Yes" if given else "No"
    return "" if given is None else str(given).strip() if isinstance(given, str | int | float) else given


OptionalText = Annotated[str, BeforeValidator(_as_text)]


class Statement(Shape):
    subject: str
    predicate: str = Field(description='A property, or "a" for membership of a class.')
    object: str | None = Field(default=None, description="A class or an individual. Null when `value` is given.")
    value: str | float | bool | None = None

    def fact(self) -> Fact:
        if self.object or self.value is None:
            return link(self.subject, self.predicate, self.object or "")
        return value(self.subject, self.predicate, self.value)


class PlannedPart(Shape):
    question: str
    agent: str = ""


class Plan(Shape):
    parts: list[PlannedPart] = Field(min_length=1)


class Citation(Shape):
    ref: str
    quote: str


class Assertion(Shape):
    text: str
    evidence: list[Citation] = Field(default=[])
    working: OptionalText = ""


class ProposedMemory(Shape):
    kind: Literal["preference", "fact", "procedure"]
    key: str = ""
    text: str


class Report(Shape):
    claims: list[Assertion]
    short_answer: OptionalText = ""
    memories: list[ProposedMemory] = Field(default=[])


class ReportWithFacts(Report):
    facts: list[Statement] = Field(default=[], max_length=100)


class Doubt(Shape):
    concern: Literal["evidence", "conflict", "coverage", "risk"]
    claim: int = Field(default=0, ge=0, description="The claim's number, or 0 for the answer as a whole.")
    detail: str


class CriticReply(Shape):
    objections: list[Doubt]


class ClaimFact(Statement):
    claim: int


class CriticReplyWithFacts(CriticReply):
    facts: list[ClaimFact] = Field(default=[], max_length=100)


class Composition(Shape):
    working: OptionalText = ""
    answer: str
    short_answer: OptionalText = ""
    memories: list[ProposedMemory] = Field(default=[])
    # A team with fields for the model to fill replaces this with their shape.
    output: SkipJsonSchema[Shape | None] = None


def parse(content: str, shape: type[Reply]) -> Reply:
    """Reads the JSON object in a reply, past a thinking block, a fence or a polite sentence. Raises BadReply."""
    thinking = _THINKING.match(content)
    said = content[thinking.end() :] if thinking else content
    start, end = said.find("{"), said.rfind("}")
    if not 0 <= start < end:
        raise BadReply("It holds no JSON object.")
    try:
        return shape.model_validate_json(storable(said[start : end + 1]))
    except ValidationError as error:
        raise BadReply(explain(error)) from error


def explain(error: ValidationError) -> str:
    faults = error.errors(include_url=False, include_input=False)[:5]
    return " ".join(f"{'.'.join(map(str, fault['loc'])) or 'JSON'}: {fault['msg']}." for fault in faults)
