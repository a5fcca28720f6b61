"""What a user expects of a task's result, and how results are scored against that."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, get_args

from google.protobuf.json_format import MessageToDict
from pydantic import BaseModel, ConfigDict, JsonValue, field_validator, model_validator

from veche_pipeline.text.lexicon import UNSPACED
from veche_schemas.enums import short_name
from veche_schemas.records import without_repeats
from veche_schemas.v1.result_pb2 import Result

Check = Literal["status", "answer", "citations", "rules", "output"]
Measure = Literal["tasks", Check]
# For each check that a label asks for, what is wrong. An empty list is a pass.
Marks = Mapping[Check, Sequence[str]]

_SPACED_LETTER = re.compile(rf"[^\W{UNSPACED}]")


class Label(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, str_min_length=1)

    id: str
    tenant: str | None = None
    status: Literal["answered", "abstained", "escalated", "failed", "invalid"] = "answered"
    includes: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()
    truths: tuple[Literal["true", "false", "unknown"], ...] | None = None
    violations: tuple[str, ...] | None = None
    output: dict[str, JsonValue] | None = None

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Mapping[str, object]) -> dict[str, object]:
        return without_repeats([(name.lower(), value) for name, value in given.items()])

    @field_validator("includes", "excludes", "cites", "violations", mode="before")
    @classmethod
    def _one_or_many(cls, given: object) -> object:
        return [given] if isinstance(given, str | int) else given

    @field_validator("truths", mode="before")
    @classmethod
    def _truths_as_words(cls, given: object) -> object:
        return given and [str(each).lower() for each in (given if isinstance(given, list) else [given])]

    @field_validator("status", mode="before")
    @classmethod
    def _short_status(cls, given: object) -> str:
        return str(given).lower().removeprefix("status_")

    def mark(self, result: Result) -> Marks:
        status = short_name(result, "status")
        cause = f": {result.error.field} {result.error.message}".replace(":  ", ": ") if result.error.message else ""
        marks: dict[Check, list[str]] = {"status": [] if status == self.status else [f"is {status}{cause}"]}
        if self.includes or self.excludes:
            marks["answer"] = [
                *(f"lacks {phrase!r}" for phrase in self.includes if not _says(result.answer, phrase)),
                *(f"says {phrase!r}" for phrase in self.excludes if _says(result.answer, phrase)),
            ]
        if self.cites:
            cited = {evidence.ref for claim in result.claims for evidence in claim.evidence}
            marks["citations"] = [f"does not cite {ref}" for ref in self.cites if ref not in cited]
        if self.truths is not None or self.violations is not None:
            marks["rules"] = [*self._rule_faults(result)]
        if self.output:
            output = MessageToDict(result.output)
            marks["output"] = [
                f"has {name} = {output[name]!r}, not {wanted!r}" if name in output else f"has no field {name}"
                for name, wanted in self.output.items()
                if name not in output or output[name] != wanted
            ]
        return marks

    def _rule_faults(self, result: Result) -> Iterator[str]:
        truths = tuple(short_name(conclusion, "truth") for conclusion in result.conclusions)
        if self.truths is not None and truths != self.truths:
            yield f"concludes {', '.join(truths) or 'nothing'}"
        reasons = {violation.reason for violation in result.violations}
        if self.violations is not None and reasons != set(self.violations):
            yield f"finds {'; '.join(sorted(reasons)) or 'no violation'}"


def tally(marked: Sequence[Marks]) -> dict[Measure, tuple[int, int]]:
    """How many passed, of how many were checked. A task passes when all of its checks do."""
    counts: dict[Measure, tuple[int, int]] = {"tasks": (sum(not any(each.values()) for each in marked), len(marked))}
    for check in get_args(Check):
        if faults := [each[check] for each in marked if check in each]:
            counts[check] = sum(not fault for fault in faults), len(faults)
    return counts


def _says(answer: str, phrase: str) -> bool:
    """As whole words, in any case: "30" is not in "130"."""
    answer, phrase = (" ".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in (answer, phrase))
    before = f"(?<!{_SPACED_LETTER.pattern})" if _SPACED_LETTER.match(phrase) else ""
    after = f"(?!{_SPACED_LETTER.pattern})" if _SPACED_LETTER.match(phrase[-1:]) else ""
    return bool(re.search(before + re.escape(phrase) + after, answer))
