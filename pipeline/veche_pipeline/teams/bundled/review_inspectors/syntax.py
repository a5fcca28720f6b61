"""Syntax trees of Python. tree-sitter, unlike `ast`, reads a hunk cut from a file, and syntax newer than our own."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from veche_pipeline.teams.bundled.review_inspectors.names import WATCHED, Aliases, Scopes, text
from veche_pipeline.teams.bundled.review_inspectors.sources import Line, SourceFile

SECRET_MARKER = re.compile(r"\[secret:([\w-]+?)(?:-\d+)?\]")

_PYTHON = Language(tree_sitter_python.language())
_CLOSES_A_STRING = re.compile(r'[^"=]*"""\s*')
_LISTS_VALUES = frozenset(
    """argument_list list tuple set expression_list parenthesized_expression conditional_expression boolean_operator
    return_statement""".split()  # noqa: SIM905
)
_ENDS_IN_A_VALUE = frozenset(
    ("assignment", "named_expression", "default_parameter", "typed_default_parameter", "keyword_argument", "pair")
)


class Fragment:
    """Consecutive lines, parsed."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        # A marker becomes a name of the same length, which is valid wherever the secret was.
        code = SECRET_MARKER.sub(lambda marker: re.sub(r"\W", "_", marker[0]), "\n".join(line.text for line in lines))
        self.root = Parser(_PYTHON).parse(code.encode()).root_node

    def line_of(self, node: Node) -> Line:
        return self.lines[min(node.start_point[0], len(self.lines) - 1)]

    def first_error(self) -> Line | None:
        node = self.root
        while inner := next((child for child in node.children if child.has_error or child.is_missing), None):
            node = inner
        return self.line_of(node) if self.root.has_error else None

    def may_start_in_a_string(self) -> bool:
        first = next((line for line in self.lines if '"""' in line.text), None)
        return bool(first and not first.added and _CLOSES_A_STRING.fullmatch(first.text))

    def is_changed(self, node: Node) -> bool:
        first, *rest = self.lines[node.start_point[0] : node.end_point[0] + 1]
        return first.added or any(line.added or line.follows_removal for line in rest)

    def walk(self) -> Iterator[tuple[Node, Scopes]]:
        """Each node in source order, with the functions and classes around it."""
        stack: list[tuple[Node, Scopes]] = [(self.root, ())]
        while stack:
            node, scopes = stack.pop()
            yield node, scopes
            if node.type in ("function_definition", "class_definition"):
                scopes = (*scopes, node)
            stack.extend((child, scopes) for child in reversed(node.named_children))


class Module:
    """All that is known of one file."""

    def __init__(self, source: SourceFile) -> None:
        self.hunks = [Fragment(lines) for lines in source.hunks if lines]
        # A hunk that starts inside a docstring turns code into text. Its added lines, read alone, show that code.
        self._retries = [
            Fragment(list(run))
            for hunk in self.hunks
            if not source.is_whole and (hunk.root.has_error or hunk.may_start_in_a_string())
            for added, run in groupby(hunk.lines, key=lambda line: line.added)
            if added
        ]
        self.names = Aliases(place for hunk in self.hunks for place in hunk.walk())

    def walk(self) -> Iterator[tuple[Node, Scopes, Line | None]]:
        """Every node. A call that the change touches comes with its first line, once."""
        lines_with_calls: set[int] = set()
        for fragments in (self.hunks, self._retries):
            known = frozenset(lines_with_calls)
            for fragment in fragments:
                for node, scopes in fragment.walk():
                    if node.type == "call" and (line := fragment.line_of(node)).number not in known:
                        lines_with_calls.add(line.number)
                        yield node, scopes, line if fragment.is_changed(node) else None
                    else:
                        yield node, scopes, None

    def functions_as_values(self) -> Iterator[tuple[str, Line]]:
        """Each watched function that the change stores or hands on, so that it may be called out of sight."""
        for fragment in (*self.hunks, *self._retries):
            for node, scopes in fragment.walk():
                for held in _values_in(node):
                    name = self.names.full_name(held, scopes)
                    watched = WATCHED.fullmatch(name) and not self.names.is_variable(held, scopes)
                    if watched and fragment.is_changed(held):
                        yield name, fragment.line_of(held)


def arguments(call: Node) -> tuple[list[Node], dict[str, Node]]:
    """The positional ones, and the keyword ones by name."""
    given = call.child_by_field_name("arguments")
    nodes = [node for node in (given.named_children if given else ()) if node.type != "comment"]
    keywords = {
        text(node.named_children[0]): node.named_children[-1] for node in nodes if node.type == "keyword_argument"
    }
    return [node for node in nodes if node.type != "keyword_argument"], keywords


def _values_in(node: Node) -> list[Node]:
    if node.type in _LISTS_VALUES:
        return node.named_children
    return node.named_children[-1:] if node.type in _ENDS_IN_A_VALUE else []
