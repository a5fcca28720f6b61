"""Reads a YAML file into a pydantic model, and names the line of every fault."""

import difflib
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import islice
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from veche_schemas.errors import CannotStart

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]

MOST_CHARACTERS = 1_000_000  # Of keys and values, with each alias written out.
DEEPEST = 50

_FAULTS_SHOWN = 20


class YamlFile:
    def __init__(self, name: str, content: bytes) -> None:
        """Raises CannotStart unless the content is one YAML document."""
        self._name = name
        try:
            _check_size(content)
            loader = yaml.CSafeLoader(content)
            self._root = loader.get_single_node()
            _refuse_repeats(self._root)
            self._data = loader.construct_document(self._root) if self._root else None
        except yaml.MarkedYAMLError as error:
            line, column = (mark.line + 1, mark.column + 1) if (mark := error.problem_mark) else (1, 1)
            problem = ", ".join(filter(None, (error.context, error.problem)))
            raise CannotStart(f"{name}:{line}:{column}: {problem}{_stray_space(content, line)}") from error
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise CannotStart(f"{name}:{line}: this is not plain text in UTF-8. Save it as UTF-8.") from error
        except (ValueError, RecursionError) as error:
            raise CannotStart(f"{name}: {error}") from error

    def parse(self, model: type[Model]) -> Model:
        """Raises CannotStart with a line for each of the first faults."""
        try:
            return model.model_validate({} if self._data is None else self._data)
        except ValidationError as error:
            raise CannotStart(self._list((each["loc"], _explain(each, model)) for each in error.errors())) from error

    def refuse(self, faults: Iterable[tuple[Location, str]]) -> None:
        """Raises CannotStart if there are any."""
        if listed := self._list(faults):
            raise CannotStart(listed)

    def fault(self, location: Location, message: str) -> str:
        """Such as `team.yaml:7: agents.coder.rank: ...`."""
        path = ".".join(str(key) for key in location if key != "[key]")
        return f"{self._name}:{self._line(location)}: " + (f"{path}: {message}" if path else message)

    def _list(self, faults: Iterable[tuple[Location, str]]) -> str:
        return "\n".join(self.fault(location, message) for location, message in islice(faults, _FAULTS_SHOWN))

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


def _check_size(content: bytes) -> None:
    """Reads the file as a stream, so that nothing is built of one that nests or multiplies without end."""
    total = 0
    anchored: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    event: Any
    for event in yaml.parse(content, yaml.CSafeLoader):
        match type(event):
            case yaml.AliasEvent:
                total += anchored.get(event.anchor, 0)
            case yaml.ScalarEvent:
                anchored[event.anchor] = len(event.value) or 1
                total += anchored[event.anchor]
            case yaml.MappingStartEvent | yaml.SequenceStartEvent:
                anchored[event.anchor] = MOST_CHARACTERS  # An alias inside its own anchor never ends.
                unclosed.append((event.anchor, total))
                total += 1
            case yaml.MappingEndEvent | yaml.SequenceEndEvent:
                anchor, before = unclosed.pop()
                anchored[anchor] = total - before
        if len(unclosed) > DEEPEST:
            raise yaml.MarkedYAMLError(problem=f"nested more than {DEEPEST} deep", problem_mark=event.start_mark)
        if total > MOST_CHARACTERS:
            problem = f"more than {MOST_CHARACTERS:,} characters, with each alias written out"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _refuse_repeats(node: yaml.Node | None) -> None:
    """PyYAML keeps the last of two equal keys, which would drop an agent or a limit in silence."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeats(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
            _refuse_repeats(value)


def _stray_space(content: bytes, line: int) -> str:
    """The cause that nobody sees in an editor."""
    if "\N{NO-BREAK SPACE}".encode() in content:
        return ". The file has no-break spaces, which YAML does not take for spaces."
    if any(text.lstrip(b" ").startswith(b"\t") for text in content.splitlines()[line - 1 : line]):
        return ". The line is indented with a tab, and YAML needs spaces."
    return ""


def nearest(name: str, known: Sequence[str]) -> str:
    """A sentence that offers the closest of `known`, or nothing when none is close."""
    return "".join(f" Did you mean {match!r}?" for match in difflib.get_close_matches(name, known, n=1))


def _explain(detail: ErrorDetails, model: type[BaseModel]) -> str:
    match detail["type"]:
        case "extra_forbidden":
            schema = model.model_json_schema()
            keys = [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())]
            given = str(detail["loc"][-1])
            return "there is no such key here." + nearest(given.lower(), [key for key in keys if key != given])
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
