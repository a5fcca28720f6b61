"""Splits rules and asks into tokens.

Within an atom's brackets a name may hold signs, as in `Order(A-7/2)`, and `<` opens an IRI. Between atoms the same
characters are operators, so `?a-1<?b` needs no spaces.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from veche_ontology.language.values import NAME, NUMBER, QUOTES

DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TEXT = r'"(?:[^"\\\n]|\\.)*+"'
_IRI = r"<[^<>\n]*>"
_IN_ATOM = re.compile(rf"[(),]|->|\^\^?|\??{NAME}|{_TEXT}(?:@[\w-]+)?|{_IRI}|\#.*|\S")
_ATOM = re.compile(
    rf"""(?![Nn][Oo][Tt]\s*\()(?![-+])(?:(?=[^\s(),^"<>?]*?[^\W\d])(?>{NAME})|{_IRI})\s*\((?:{_TEXT}|{_IRI}|\#.*|[^()"])*+\)"""
)
_NAME = re.compile(NAME)
_LABEL = re.compile(rf"(?>{NAME})(?<=:)")
_OPERATOR = re.compile(r"->|[<>=!]=|<>|[-+*/=<>≤≥≠:]")
_OPERAND = re.compile(
    rf"""(?P<operand>\?\w+(?:[-.][^\W\d]\w*)*|{_TEXT}(?:@[\w-]+)?|{_IRI}|\)|{DATE}[\w:.+-]*|(?![-+]){NUMBER}(?![\w.%])"""
    rf"""|(?![Nn][Oo][Tt]\b)[\w:](?:[\w:.@%]|-(?=\w))*)|[Nn][Oo][Tt]|->|\^\^?|\S"""
)
_GAP = re.compile(r"(?:\s+|\#.*)*")
_COMPARES = re.compile(r"[=<≤≥≠]|(?<!-)>").search


def _scan_with_formulas(source: str) -> Iterator[re.Match[str]]:
    position, after_operand, tried_until = 0, False, 0
    while (gap := _GAP.match(source, position)) and gap.end() < len(source):
        starts_line, position = not position or "\n" in gap[0], gap.end()
        found = _OPERATOR.match(source, position) if after_operand else None
        found = found or (_LABEL.match(source, position) if starts_line else None)
        if not found and position >= tried_until and not (found := _ATOM.match(source, position)):
            # All of `1+1+1` could be one name. Trying each of its tails as an atom would take quadratic time.
            tried_until = name.end() if (name := _NAME.match(source, position)) else position
        found = found or _OPERAND.match(source, position)
        assert found
        yield from _IN_ATOM.finditer(source, *found.span()) if found.re is _ATOM else (found,)
        position, after_operand = found.end(), found.lastgroup == "operand"


class Cursor:
    """A place in the tokens, of which the last two are empty."""

    def __init__(self, source: str) -> None:
        self._source = source
        self.compares = _COMPARES(source) is not None
        """False when the source is sure to hold no comparison."""
        if self.compares:
            self._scan: Callable[[str], Iterator[re.Match[str]]] = _scan_with_formulas
            tokens = [found[0] for found in self._scan(source)]
        else:  # Most asks have only atoms, and this way is several times quicker.
            self._scan, tokens = _IN_ATOM.finditer, _IN_ATOM.findall(source)
        self.tokens: list[str] = [token for token in tokens if token[0] != "#"] if "#" in source else tokens
        self.tokens += ("", "")
        self.next = 0
        self.blamed = 0
        """The token that an error is reported at."""

    def peek(self) -> str:
        return self.tokens[self.next]

    def closing(self, opening: int) -> int:
        """The place of the bracket that closes this one, or of the end."""
        depth, place = 1, opening
        while depth and self.tokens[place]:
            place += 1
            depth += (self.tokens[place] == "(") - (self.tokens[place] == ")")
        return place

    def take(self) -> str:
        self.blamed = self.next
        token = self.tokens[self.next]
        self.next += token != ""
        return token

    def expect(self, token: str, wanted: str) -> None:
        if (found := self.take()) != token:
            raise ValueError(f"expected {wanted}, but found {described(found)}")

    def positions(self) -> list[tuple[int, int]]:
        """The line and column of each token, and of the end of the last."""
        starts = [0, *(found.end() for found in re.finditer("\n", self._source))]
        positions, end = [], (1, 1)
        for found in self._scan(self._source):
            if found[0][0] != "#":
                line = bisect_right(starts, found.start())
                positions.append((line, found.start() - starts[line - 1] + 1))
                end = (line, found.end() - starts[line - 1] + 1)
        return [*positions, end]


def described(token: str) -> str:
    if token and token in QUOTES:
        shape = "single" if token == "'" else "curly"
        return f'the {shape} quote {token}: write text between straight double quotes, "like this"'
    return {"": "the end", '"': "a quote that is never closed"}.get(token, f"`{token[:80]}`")
