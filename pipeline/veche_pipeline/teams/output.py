"""A team's typed output. A field with an `ask` belongs to the rules, and no model is consulted about it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pydantic import FiniteFloat, TypeAdapter, ValidationError, model_validator

from veche_ontology import Probe
from veche_pipeline.core.callers import as_sent
from veche_pipeline.teams.contract import Section
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, Conclusion
from veche_schemas.v1.task_pb2 import Task

_VALUE = re.compile(r"\?value\b")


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
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.choices and self.type not in ("string", "list"):
            raise ValueError("only a string or a list has choices.")
        if self.ask and self.type != "boolean" and not _VALUE.search(self.ask):
            raise ValueError("the ask must bind ?value, as in priority(?task, ?value).")
        try:
            if self.default is not None:
                self.adapter.validate_python(self.default, strict=True)
        except ValidationError:
            raise ValueError(f"the default, {self.default!r}, is not a value that this field may hold.") from None
        return self


def output_asks(fields: Mapping[str, OutputField]) -> list[str]:
    """What to ask the rules for `bind_output`."""
    return [Probe(field.ask) for field in fields.values() if field.ask]


def bind_output(
    fields: Mapping[str, OutputField], task: Task, conclusions: Sequence[Conclusion], *, proposed: Struct | None = None
) -> Struct | None:
    """Every field, from the conclusions of `output_asks` or else from what a model `proposed`. None without fields.

    Raises Failure when the rules prove a value that a field cannot hold, since any other value would contradict them.
    """
    if not fields:
        return None
    values = MessageToDict(proposed) if proposed else {}
    ruled = [name for name, field in fields.items() if field.ask]
    own = _individual(task)
    for name, conclusion in zip(ruled, conclusions, strict=True):
        values[name] = _proven(name, fields[name], conclusion, own)
    output = Struct()
    output.update({name: field.default if values.get(name) is None else values[name] for name, field in fields.items()})
    return output


def output_caveats(fields: Mapping[str, OutputField], task: Task, conclusions: Sequence[Conclusion]) -> list[str]:
    """Names the fields that are empty only because the task's facts call it something other than its id."""
    subjects = {fact.subject for fact in task.facts}
    if not (conclusions and subjects) or (own := _individual(task)) in subjects:
        return []
    caveats = []
    for name, conclusion in zip((name for name, field in fields.items() if field.ask), conclusions, strict=True):
        answers = conclusion.answers if conclusion.truth == TRUTH_TRUE else ()
        proven = {answer.bindings.get("task", own) for answer in answers}
        if own not in proven and (others := sorted(proven & subjects)):
            caveats.append(
                f"The rules give {name} for {', '.join(others[:3])}, but this task's id is {task.id}, so the output "
                "leaves it out. Use the id as the subject of the task's facts."
            )
    return caveats


def _individual(task: Task) -> str:
    """What `?task` stands for. A user's key or a second run changes a task's id, and its facts keep the old one."""
    names = [name for id_ in (task.id, task.follows) if id_ for name in (as_sent(task, id_), id_)]
    used = (name for name in names if any(fact.subject == name for fact in task.facts))
    return next(used, None) or as_sent(task, task.follows or task.id)


def _proven(name: str, field: OutputField, conclusion: Conclusion, task_id: str) -> Any:
    # The id is compared with the bindings, never written into the ask, so that it cannot be read as syntax.
    answers = conclusion.answers if conclusion.truth == TRUTH_TRUE else ()
    own = [answer.bindings for answer in answers if answer.bindings.get("task", task_id) == task_id]
    if not _VALUE.search(field.ask):
        return True if own else False if conclusion.truth == TRUTH_FALSE else None
    values = sorted({bindings["value"] for bindings in own})
    if field.choices and set(values) <= set(field.choices):
        values.sort(key=field.choices.index)
        values = values if field.type == "list" else values[:1]
    try:
        if field.type == "list":
            return field.adapter.validate_python(values)
        if len(values) <= 1:
            return field.adapter.validate_python(values[0]) if values else None
    except ValidationError:
        pass
    problem = f"The rules give it {', '.join(map(repr, values[:5]))}, which it cannot hold."
    raise Failure(ERROR_CODE_INCONSISTENT, problem, field=f"output.{name}")
