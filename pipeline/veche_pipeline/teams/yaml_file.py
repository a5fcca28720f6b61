"""Reads a YAML file into a pydantic model, and names the line of every fault."""

import difflib
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from veche_schemas.errors import CannotStart

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML keeps the last of two equal keys, which would drop an agent or a limit in silence.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


class YamlFile:
    def __init__(self, name: str, content: bytes) -> None:
        """Raises CannotStart unless the content is one YAML document."""
        self._name = name
        try:
            loader = _Loader(content)
            self._root = loader.get_single_node()
            self._data = loader.construct_document(self._root) if self._root else None
        except yaml.MarkedYAMLError as error:
            line, column = (
                (error.problem_mark.line + 1, error.problem_mark.column + 1) if error.problem_mark else (1, 1)
            )
            pasted = "\N{NO-BREAK SPACE}".encode() in content
            hint = ". The file has no-break spaces, which YAML does not take for spaces." if pasted else ""
            raise CannotStart(f"{name}:{line}:{column}: {error.problem}{hint}") from error
        except yaml.YAMLError as error:
            raise CannotStart(f"{name}: this is not text in UTF-8. Save it as UTF-8.") from error
        except (ValueError, RecursionError) as error:
            raise CannotStart(f"{name}: {error}") from error

    def parse(self, model: type[Model]) -> Model:
        """Raises CannotStart with one line for each fault."""
        try:
            return model.model_validate({} if self._data is None else self._data)
        except ValidationError as error:
            faults = [self.fault(detail["loc"], _explain(detail, model)) for detail in error.errors()]
            raise CannotStart("\n".join(faults)) from error

    def refuse(self, faults: Iterable[tuple[Location, str]]) -> None:
        """Raises CannotStart if there are any."""
        if lines := [self.fault(location, message) for location, message in faults]:
            raise CannotStart("\n".join(lines))

    def fault(self, location: Location, message: str) -> str:
        """Such as `team.yaml:7: agents.coder.rank: ...`."""
        path = ".".join(str(key) for key in location if key != "[key]")
        return f"{self._name}:{self._line(location)}: " + (f"{path}: {message}" if path else message)

    def _line(self, location: Location) -> int:
        node, line = self._root, 0
        for key in location:
            if isinstance(node, yaml.MappingNode):
                marked, node = next(((k, v) for k, v in node.value if k.value == str(key)), (None, None))
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                marked = node = node.value[key]
            else:
                break
            line = marked.start_mark.line if marked else line
        return line + 1


def nearest(name: str, known: Sequence[str]) -> str:
    """A sentence that offers the closest of `known`, or nothing when none is close."""
    return "".join(f" Did you mean {match!r}?" for match in difflib.get_close_matches(name, known, n=1))


def _explain(detail: ErrorDetails, model: type[BaseModel]) -> str:
    match detail["type"]:
        case "extra_forbidden":
            schema = model.model_json_schema()
            keys = [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())]
            given = str(detail["loc"][-1])
            return "there is no such key here." + nearest(given, [key for key in keys if key != given])
        case "model_type" | "dict_type":
            return "expected keys with values. Write {} for none."
        case "tuple_type":
            return "expected a list, such as [a, b]."
        case "string_type" if isinstance(detail["input"], bool | int | float | date):
            return "expected text. Put it in quotes, since YAML reads it as a number, a date, or yes or no."
        case "string_pattern_mismatch":
            return "a name is a letter, then up to 63 letters, digits, '-' or '_'."
        case _:
            return detail["msg"].removeprefix("Value error, ")
