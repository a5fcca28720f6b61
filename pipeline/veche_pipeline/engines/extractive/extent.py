"""How much to read and to quote around a sentence."""

import re
from collections.abc import Sequence
from itertools import accumulate, takewhile

from veche_pipeline.engines.extractive.index import TermIndex

_CHARACTERS_READ = 1100
_SENTENCES_OF_A_SHORT_PARAGRAPH = 3
_REFERS_BACK = re.compile(r"(?:It|Its|He|His|She|Her|They|Their|This|That|These|Those|Such|Then|Otherwise)\b")
_QUALIFIES = re.compile(
    r"(?:But|However|Except|Unless|Only)\b"
    r"|.*\b(?:exceptions?|exempt|exclud\w+|(?:not|n['’]t) apply|applies only|only applies)\b",
    re.DOTALL,
)
_NEXT_STEP = re.compile(r"(?:Next|Finally|Afterwards|After that|Once|If|Second|Third)\b|\d{1,2}[.)] ")


def to_read(index: TermIndex, rows: Sequence[int], others: Sequence[int]) -> list[int]:
    """As much of `rows`, `others` and the first row's passage as makes a short text, in the sources' order."""
    around = sorted(_passage(index, rows[0]), key=lambda row: abs(row - rows[0]))
    neighbours, nearby = [row for row in around if abs(row - rows[0]) == 1], [row for row in others if row in around]
    wanted = list(dict.fromkeys([*rows[:2], *neighbours, *rows, *nearby, *others, *around]))
    fitting = sum(length <= _CHARACTERS_READ for length in accumulate(len(index.text(row)) for row in wanted))
    return sorted(wanted[: max(fitting, 2)])


def with_antecedent(index: TermIndex, row: int) -> list[int]:
    """The sentence, after the one before it if it opens with "It" or the like."""
    return [row - 1, row] if row - 1 in _passage(index, row) and _REFERS_BACK.match(index.text(row)) else [row]


def in_context(index: TermIndex, row: int) -> list[int]:
    """The sentence with what it refers to, and with the exceptions to it that follow."""
    following = range(row + 1, _paragraph(index, row).stop)
    return [*with_antecedent(index, row), *takewhile(lambda later: _QUALIFIES.match(index.text(later)), following)]


def governing(index: TermIndex, row: int) -> list[int]:
    """The sentence's whole paragraph or, if that is long, the part of it that goes on with the same matter."""
    paragraph = _paragraph(index, row)
    if len(paragraph) <= _SENTENCES_OF_A_SHORT_PARAGRAPH:
        return list(paragraph)

    def goes_on(later: int) -> bool:
        marked = any(pattern.match(index.text(later)) for pattern in (_REFERS_BACK, _QUALIFIES, _NEXT_STEP))
        return marked or bool(index.titled_coverage[later] >= index.titled_coverage[row] > 0)

    first = with_antecedent(index, row)[0]
    return [*range(first, row + 1), *takewhile(goes_on, range(row + 1, paragraph.stop))]


def _passage(index: TermIndex, row: int) -> range:
    return index.passages[int(index.passage_of[row])].rows


def _paragraph(index: TermIndex, row: int) -> range:
    """The rows of the passage that no blank line or bullet parts from this one."""
    rows, text = _passage(index, row), index.places[row][0].text
    first, end = rows.start, 0
    for at in rows:
        start = text.index(index.text(at), end)
        gap, end = text[end:start], start + len(index.text(at))
        if at > rows.start and (gap.count("\n") > 1 or gap.strip()):
            if at > row:
                return range(first, at)
            first = at
    return range(first, rows.stop)
