"""How much to read and to quote around a sentence."""

import re
from collections.abc import Sequence
from itertools import accumulate, takewhile

from veche_pipeline.documents.passages import Passage
from veche_pipeline.engines.extractive.index import TermIndex
from veche_pipeline.evidence.in_place import leads_of, led_to
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.text.denials import has_denial

_CHARACTERS_READ = 1100
_LINES_OF_A_CHANGE = 4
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
    if _is_removed(index, row):
        return [row, *takewhile(lambda later: index.text(later).startswith(("-", "+")), following[:_LINES_OF_A_CHANGE])]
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
    """The rows of the passage that are in the same paragraph or list item. Numbered steps go together."""
    rows, (source, position) = _passage(index, row), index.places[row]
    own = source.passages[position]

    def belongs(other: int) -> bool:
        passage = source.passages[position + other - row]
        return passage is own or (_is_step(source, own) and _is_step(source, passage))

    before = sum(1 for _ in takewhile(belongs, range(row - 1, rows.start - 1, -1)))
    return range(row - before, row + sum(1 for _ in takewhile(belongs, range(row, rows.stop))))


def _is_step(source: SourceText, passage: Passage) -> bool:
    return passage.kind == "item" and source.text[passage.start : passage.start + 8].lstrip()[:1].isdigit()


def whole_list(index: TermIndex, row: int) -> int | None:
    """The lead-in of a list, when the question matches that and no item in particular."""
    source, position = index.places[row]
    if led_to(source, position):
        return row
    leads = leads_of(source, position)
    if not leads or source.passages[position].kind != "item" or not led_to(source, leads[-1]):
        return None
    adds_nothing = not (index.in_sentence[row] & ~index.in_title[index.passage_of[row]]).any()
    lead = (at for at in range(row - 1, -1, -1) if index.places[at] == (source, leads[-1]))
    return next(lead, None) if adds_nothing else None


def is_denied(index: TermIndex, row: int) -> bool:
    """Whether its place denies what the question asks. Under "Never repaid:", "Fines" is not what is repaid."""
    is_under_a_denial = has_denial(index.passages[index.passage_of[row]].lead_in) and not has_denial(index.question)
    return is_under_a_denial or _is_removed(index, row)


def _is_removed(index: TermIndex, row: int) -> bool:
    """A line that a diff takes out no longer holds, and must be read with those that take its place."""
    source, position = index.places[row]
    return source.passages[position].kind == "code" and index.text(row).startswith("-")
