"""A team's typed output. A field with an `ask` belongs to the rules, and no model is consulted about it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, Self

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pydantic import FiniteFloat, TypeAdapter, ValidationError, model_validator

from veche_ontology import ProbeResult, Verdict
from veche_pipeline.teams.contract import Section
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT, ERROR_CODE_INVALID
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, Conclusion

WITHHELD = "a value above this clearance"
_VALUE = re.compile(r"\?value\b")
_LARGEST_EXACT_INTEGER = 2**53
# As many as the widest decimal of a database holds. A longer fraction comes from a division, and is rounded already.
_MOST_EXACT_DIGITS = 38


class OutputField(Section):
    type: Literal["string", "integer", "number", "boolean", "list"] = "string"
    """A list holds strings."""
    description: str = ""
    """What it means. A model that fills the field reads this."""
    choices: tuple[str, ...] = ()
    """The strings that it may hold. When the rules prove several for one string, the earliest here wins."""
    ask: str = ""
    """Gives the field to the rules. `?value` is its value and `?task` is the task's id. A boolean needs no `?value`."""
    default: bool | int | float | str | None = None
    """The value when the rules prove none, or no model gives one. Absent means null."""

    @property
    def annotation(self) -> Any:
        """The Python type of its values."""
        string: Any = Literal[self.choices] if self.choices else str
        types = {"string": string, "integer": int, "number": FiniteFloat, "boolean": bool, "list": list[string]}
        return types[self.type]

    @cached_property
    def has_value(self) -> bool:
        """Whether its ask gives a `?value`. If not, the field is the ask's truth."""
        return bool(_VALUE.search(self.ask))

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.choices and self.type not in ("string", "list"):
            raise ValueError("only a string or a list has choices.")
        if self.ask and self.type != "boolean" and not self.has_value:
            raise ValueError("the ask must bind ?value, as in priority(?task, ?value).")
        try:
            if self.default is not None:
                self.adapter.validate_python(self.default, strict=True)
        except ValidationError:
            raise ValueError(f"the default, {self.default!r}, is not a value that this field may hold.") from None
        return self


def output_asks(fields: Mapping[str, OutputField]) -> list[str]:
    """The probes to put to the rules for `bind_output`."""
    return [field.ask for field in fields.values() if field.ask]


def ruled_fields(fields: Mapping[str, OutputField], verdict: Verdict) -> Iterator[tuple[str, ProbeResult]]:
    """Each field that belongs to the rules, with what they said of it. Its proofs are fit for the reader to see."""
    return zip((name for name, field in fields.items() if field.ask), verdict.probed, strict=True)


def bind_output(fields: Mapping[str, OutputField], verdict: Verdict, *, proposed: Struct | None = None) -> Struct:
    """Every field, from the verdict on `output_asks` or else from what a model `proposed`.

    Raises Failure when the rules prove a value that a field cannot hold, since any other value would contradict them,
    and when a default would stand in for a value that they may have missed. No default applies while they escalate.
    """
    values = MessageToDict(proposed) if proposed else {}
    for name, probed in ruled_fields(fields, verdict):
        field = fields[name]
        values[name] = _proven(name, field, probed.conclusion)
        if verdict.escalations:
            values[name] = None if values[name] == [] else values[name]
        elif values[name] == [] or (values[name] is None and field.default is not None):
            _check_nothing_missed(name, probed, verdict)
    output = Struct()
    for name, field in fields.items():
        default = None if verdict.escalations else field.default
        output[name] = _exact(default if values.get(name) is None else values[name])
    return output


def output_proofs(fields: Mapping[str, OutputField], verdict: Verdict) -> dict[str, Conclusion]:
    """Why each ruled field holds what `bind_output` gave it. Of several proven choices, only the winner is there."""
    proofs = {}
    for name, probed in ruled_fields(fields, verdict):
        field, conclusion = fields[name], probed.conclusion
        if field.choices and field.type == "string" and len(conclusion.answers) > 1:
            winner = min(conclusion.answers, key=lambda answer: field.choices.index(answer.bindings["value"]))
            conclusion = Conclusion(ask=conclusion.ask, truth=conclusion.truth, answers=[winner])
        proofs[name] = _without(probed.withheld, conclusion) if probed.withheld else conclusion
    return proofs


def _without(values: Sequence[str], conclusion: Conclusion) -> Conclusion:
    masked = deepcopy(conclusion)
    for answer in masked.answers:
        if answer.bindings["value"] in values:
            answer.bindings["value"] = WITHHELD
    return masked


def value_in_words(value: object) -> str:
    """A field's value as people write it: 3 and true, where Python has 3.0 and True."""
    if isinstance(value, list):
        return f"[{', '.join(map(value_in_words, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0" * isinstance(value, float))


def output_caveats(fields: Mapping[str, OutputField], verdict: Verdict) -> list[str]:
    """Names the fields that are empty only because the task's facts call it something other than its id."""
    return [_misnamed(name, probed) for name, probed in ruled_fields(fields, verdict) if probed.others]


def _misnamed(name: str, probed: ProbeResult) -> str:
    return (
        f"The rules give {name} for {', '.join(probed.others)}, but the output is about the task's id, which no fact "
        "names. Use the id as the subject of the task's facts, or name the subject in `about`."
    )


def _check_nothing_missed(name: str, probed: ProbeResult, verdict: Verdict) -> None:
    if probed.others:
        raise Failure(ERROR_CODE_INVALID, _misnamed(name, probed), field=f"output.{name}")
    if verdict.left_out:
        problem = f"The rules give it no value, but {verdict.left_out[0]} (correct or forget it)"
        raise Failure(ERROR_CODE_INCONSISTENT, problem, field=f"output.{name}")


def _proven(name: str, field: OutputField, conclusion: Conclusion) -> Any:
    if not field.has_value:
        return {TRUTH_TRUE: True, TRUTH_FALSE: False}.get(conclusion.truth)
    values = list(dict.fromkeys(answer.bindings["value"] for answer in conclusion.answers))
    if field.choices and set(values) <= set(field.choices):
        values.sort(key=field.choices.index)
        values = values if field.type == "list" else values[:1]
    try:
        if field.type == "list":
            return field.adapter.validate_python(values)
        if not values:
            return None
        if len(values) == 1:
            value = field.adapter.validate_python(values[0])
            return Decimal(values[0]) if field.type == "number" else value
    except ValidationError:
        pass
    problem = f"The rules give it {', '.join(map(repr, values[:5]))}, which it cannot hold."
    raise Failure(ERROR_CODE_INCONSISTENT, problem, field=f"output.{name}")


def _exact(value: Any) -> Any:
    """Numbers travel as doubles, so one that a double would change travels as a string of its digits."""
    if type(value) not in (int, Decimal):
        return value
    number = Decimal(value)
    survives = Decimal(repr(float(number))) == number or len(number.as_tuple().digits) > _MOST_EXACT_DIGITS
    return float(number) if survives and number.copy_abs() <= _LARGEST_EXACT_INTEGER else f"{number:f}"
