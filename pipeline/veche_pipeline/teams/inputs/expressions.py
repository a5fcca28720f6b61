"""JMESPath over events, with exact numbers, and with no field passed over because it is missing.

JMESPath leaves an item out of `lines[*].amount` if it has no amount, and out of `lines[?kind == 'meal']` if it has no
kind. It also finds nothing where `lines` is text. An absent fact can flip a rule, so here all are faults of the event.
"""

from collections.abc import Callable, Iterator
from datetime import date, time
from decimal import Decimal, InvalidOperation
from typing import Any

import jmespath
from jmespath import exceptions, functions, visitor

from veche_pipeline.formats.unreadable import kind_of
from veche_schemas.errors import Invalid

Node = Any  # A dict of JMESPath's syntax tree.

_LONGEST = 1000
_STEPS = ("subexpression", "index_expression", "flatten", "pipe")
# By kind of node, what it looks into: the value that it is given, or else the one that its first child finds.
_GIVEN = {"field": dict, "index": list, "slice": list}
_FOUND = {"projection": list, "filter_projection": list, "flatten": list, "value_projection": dict}


class _Functions(functions.Functions):
    def _convert_to_jmespath_type(self, pyobject: str) -> str:
        return "number" if pyobject == "Decimal" else super()._convert_to_jmespath_type(pyobject)  # type: ignore[misc]

    def _get_allowed_pytypes(self, types: list[str]) -> tuple[list[str], list[list[str]]]:
        own, of_items = super()._get_allowed_pytypes(types)  # type: ignore[misc]
        return _with_decimals(own), [_with_decimals(each) for each in of_items]

    @functions.signature({"types": []})
    def _func_to_number(self, value: object) -> object:
        try:
            return Decimal(value) if type(value) in (str, int, Decimal) else None  # type: ignore[arg-type]
        except InvalidOperation:
            raise Invalid("to_number was given text that is no number") from None

    @functions.signature({"types": []})
    def _func_to_string(self, value: object) -> object:
        if value is None or isinstance(value, Decimal):
            return value if value is None else f"{value}"
        return super()._func_to_string(value)  # type: ignore[misc]

    @functions.signature({"types": ["array-number"]})
    def _func_avg(self, numbers: list[Decimal | int]) -> object:
        return sum(numbers, Decimal()) / len(numbers) if numbers else None


def _with_decimals(names: list[str]) -> list[str]:
    return [*names, "Decimal"] if "float" in names else names


class _Interpreter(visitor.TreeInterpreter):
    def visit(self, node: Node, value: object) -> Any:
        _check_shape(value, node.get("takes"))
        try:
            found = super().visit(node, value)
        except exceptions.JMESPathTypeError as error:
            if error.current_value is None and "of_an_item" in node:
                raise Invalid(f"an item has nothing for {error.function_name}() to work on") from None
            raise
        _check_shape(found, node.get("gives"))
        if found is None and "required" in node:
            raise Invalid(f"an item has no `{node['required']}`")
        if isinstance(found, float):
            return Decimal(repr(found))
        return found.isoformat() if "compared" in node and isinstance(found, date | time) else found

    def visit_comparator(self, node: Node, value: object) -> Any:
        try:
            return super().visit_comparator(node, value)
        except TypeError:
            raise Invalid("compares text with a number") from None


def _check_shape(value: object, expected: type | None) -> None:
    if expected and value is not None and not isinstance(value, expected):
        raise Invalid(f"expected {'a list' if expected is list else 'an object'}, but found {kind_of(value)}")


_INTERPRETER = _Interpreter(visitor.Options(custom_functions=_Functions()))


def compile_expression(path: str) -> Callable[[object], object]:
    """Raises ValueError."""
    if len(path) > _LONGEST:
        raise ValueError(f"a path has at most {_LONGEST:,} characters.")
    try:
        tree: Node = jmespath.parser.Parser()._parse(path).parsed  # type: ignore[attr-defined]  # Uncached: it is changed.
    except (exceptions.JMESPathError, RecursionError):
        raise ValueError(
            f"{path!r} is not a JMESPath. A name with spaces or hyphens goes in double quotes, as in '\"claim-id\"'."
        ) from None
    for node in _nodes(tree):
        _prepare(node)
    _expect_shapes(tree)

    def find(event: object) -> object:
        try:
            return _INTERPRETER.visit(tree, event)
        except exceptions.JMESPathTypeError as error:
            if error.current_value is None:
                return None
            raise Invalid(f"{error.function_name}() takes {' or '.join(error.expected_types)}") from None
        except (exceptions.JMESPathError, ArithmeticError, TypeError, ValueError) as error:
            raise Invalid(f"cannot be worked out for this event ({type(error).__name__})") from None

    return find


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node["children"]:
        if isinstance(child, dict):
            yield from _nodes(child)


def _prepare(node: Node) -> None:
    children = node["children"]
    if node["type"] == "function_expression" and node["value"] not in _Functions.FUNCTION_TABLE:
        raise ValueError(f"JMESPath has no function {node['value']}().")
    if node["type"] in ("projection", "filter_projection", "value_projection"):
        _require(children[1])
        for each in children[1:]:
            each["of_an_item"] = True
    if node["type"] == "filter_projection":
        for comparison in _nodes(children[2]):
            if comparison["type"] == "comparator" and all(
                side.get("value", "") is not None for side in comparison["children"]
            ):
                for side in comparison["children"]:
                    _require(side)
    if node["type"] == "comparator":
        for side in children:
            side["compared"] = True


def _expect_shapes(node: Node) -> None:
    """`a.id || a` and not_null() are left alone, since they can say what to do with each of two shapes."""
    if node["type"] == "or_expression" or (node["type"], node.get("value")) == ("function_expression", "not_null"):
        return
    node["takes"] = _GIVEN.get(node["type"])
    children = [child for child in node["children"] if isinstance(child, dict)]
    if node["type"] in _FOUND:
        children[0]["gives"] = _FOUND[node["type"]]
    for child in children:
        _expect_shapes(child)


def _require(node: Node) -> None:
    """`a || b` and not_null() are left alone, since they say what to do when a field is missing."""
    if node["type"] in ("field", "projection", "filter_projection", *_STEPS):
        node["required"] = ".".join(each["value"] for each in _nodes(node) if each["type"] == "field") or "value"
