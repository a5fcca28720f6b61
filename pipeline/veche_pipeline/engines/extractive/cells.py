"""Answers from a table: the row that the question names, and the cell under the column that it asks for."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veche_pipeline.documents.tables import amount_in, cells_of, is_group, is_total
from veche_pipeline.engines.extractive.index import TermIndex
from veche_pipeline.engines.extractive.question_kinds import for_the_reader, needs_calculating
from veche_pipeline.evidence.in_place import as_read
from veche_pipeline.evidence.sources import reading
from veche_pipeline.models.small.pairs import Reranker
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.statements import names

_MOST_ROWS, _MOST_SCANNED = 6, 200
_LEAST_NAMED, _LEAST_COVERAGE = 0.5, 0.5
# A paragraph has more words than a row, and so holds more of any question by chance.
_HEAD_START = 0.25
_LOGITS_PER_MATCH = 8
_ASIDE = re.compile(r"\([^)]*\)|\^\d+|(?<=[a-z]{3})\d\b")
_WANTS_A_REASON = re.compile(r"\b(?:why|reasons?|caused?|led to|drove)\b", re.I)
_HIGHEST, _LOWEST = "most|highest|largest|biggest|greatest", "(?<!at )least|lowest|smallest|fewest|cheapest"
_RANKS = re.compile(rf"\b(?:(?<!at )(?P<high>{_HIGHEST})|{_LOWEST})\b", re.I)
_SECOND_OR_RECENT = re.compile(
    r"\b(?:second|third|next|two|three|recent\w*|except|besides|apart|other|among|or)\b", re.I
)


@dataclass(frozen=True)
class TableRow:
    row: int  # In the index.
    cells: list[str]
    columns: list[str]
    named: list[float]  # How much of each cell is in the question.
    coverage: float  # How much of the question is in the row, its columns and its headings.
    own: float  # How much of the question is in its cells.

    @property
    def key(self) -> int:
        """The cell by which the question names the row."""
        return self.named.index(max(self.named))

    @property
    def match(self) -> float:
        return self.coverage + self.own + self.named[self.key] / 2


async def look_up(index: TermIndex, reranker: Reranker | None) -> tuple[list[int], str]:
    """The best row, with any that the question names alike, and the cell if they agree on it.

    No rows when the question names none, or prose answers it better.
    """
    is_row = np.array([passage.is_row for passage in index.passages])[index.passage_of]
    if not is_row.any():
        return [], ""
    if extreme := _extreme(index, is_row):
        return [extreme.row], extreme.cells[0]
    sources = {passage.source for passage in index.passages}
    if not (rows := await reading(sources, lambda: _rows_named(index, is_row))):
        return [], ""
    best = rows[0]
    if reranker and len(rows) > 1:
        logits = await reranker.score(index.question, [index.titled(each.row) for each in rows])
        best = rows[int(np.argmax(logits + _LOGITS_PER_MATCH * np.array([each.match for each in rows])))]
    cell = _cell_asked_for(index, best)
    prose = index.ranked(np.where(is_row, -1, index.titled_coverage), 1)
    rival = max((index.titled_coverage[row] for row in prose if not is_row[row]), default=0)
    is_exact = cell and best.named[best.key] == 1 and best.own >= _HEAD_START
    if not is_exact and (best.coverage < _LEAST_COVERAGE or best.coverage + _HEAD_START * bool(cell) <= rival):
        return [], ""
    alike = [each for each in rows if each.cells[each.key] == best.cells[best.key] and each.match >= best.match - 1e-9]
    agree = all(_cell_asked_for(index, each) == cell for each in alike)
    return [best.row, *(each.row for each in alike)], cell if agree else ""


def _rows_named(index: TermIndex, is_row: np.ndarray) -> list[TableRow]:
    scores = np.where(is_row, index.titled_coverage + index.coverage(index.in_sentence), -1)
    rows = [_read(index, row) for row in index.ranked(scores, _MOST_SCANNED) if is_row[row]]
    rows = [row for row in rows if row.cells and not is_group(row.cells) and max(row.named) >= _LEAST_NAMED]
    return sorted(rows, key=lambda row: -row.match)[:_MOST_ROWS]


def _cell_asked_for(index: TermIndex, row: TableRow) -> str:
    """Empty unless the question wants a value. One cell is no total or ranking, unless the table says that it is."""
    question, stated = index.question, index.titled(row.row) + " total" * is_total(row.cells)
    is_ranking = any(word[0].lower() not in stated.lower() for word in _RANKS.finditer(question))
    wants_no_value = not for_the_reader(question) or _WANTS_A_REASON.search(question)
    if is_english(question) and (wants_no_value or is_ranking or needs_calculating(question, stated)):
        return ""
    others = [at for at in range(len(row.cells)) if at != row.key and (row.named[at] < 1 or not at)]
    if others and not others[0] and not row.columns[0] and len(others) > 1:
        del others[0]
    column = _column_asked_for(index, row.columns, others)
    is_the_only = len(others) == 1 and row.coverage > _LEAST_COVERAGE
    return row.cells[others[0]] if is_the_only else "" if column is None else row.cells[column]


def _column_asked_for(index: TermIndex, columns: Sequence[str], among: Sequence[int]) -> int | None:
    """None unless the name of one fits the question better than any other."""
    titles = {at: set(terms(columns[at], unigrams=True)) for at in among}
    spread = Counter(term for name in titles.values() for term in name)

    def fit(at: int) -> tuple[float, int]:
        shared = titles[at].intersection(index.terms)
        return math.fsum(1 / spread[term] for term in shared), -len(titles[at] - shared)

    ranked = sorted(among, key=fit, reverse=True)
    if len(ranked) < 2:
        return next((at for at in ranked if fit(at)[0]), None)
    return ranked[0] if fit(ranked[0]) > fit(ranked[1]) and fit(ranked[0])[0] > fit(ranked[-1])[0] else None


def _extreme(index: TermIndex, is_row: np.ndarray) -> TableRow | None:
    """The row with the highest or lowest amount. A memory may hold only a part of its table, and so cannot tell."""
    ranks = list(_RANKS.finditer(index.question))
    if (
        len(ranks) != 1
        or _SECOND_OR_RECENT.search(index.question)
        or not re.search(r"(?i)\b(?:which|who|that)\b", index.question)
    ):
        return None
    best = index.ranked(np.where(is_row, index.titled_coverage, -1), 1)
    if not best or not is_row[best[0]] or index.places[best[0]][0].memory:
        return None
    # "Which Nordic city" asks of some rows only, and the table does not say which.
    named = terms(" ".join(names(index.question.partition(" ")[2])))
    if not {*named} <= {*index.passages[index.passage_of[best[0]]].title_terms}:
        return None
    source, position = index.places[best[0]]
    columns = source.passages[position].columns
    table = [
        row for row, (other, at) in enumerate(index.places) if other is source and other.passages[at].columns is columns
    ]
    rows = [
        each
        for row in table
        if (each := _read(index, row)).cells and not (is_group(each.cells) or is_total(each.cells))
    ]
    column = _column_asked_for(index, columns, range(1, len(columns)))
    if (
        column is None
        or ranks[0][0].lower() in as_read(source, position).lower()
        or any(each.named[0] == 1 for each in rows)
    ):
        return None
    amounts = {each.row: amount_in(each.cells[column]) for each in rows if column < len(each.cells)}
    known = {row: amount for row, amount in amounts.items() if amount}
    # Amounts in different units, or in words, cannot be ranked.
    if len(known) < len(rows) or len({unit for _, unit in known.values()} - {""}) > 1 or len(known) < 2:
        return None
    first, second, *_ = sorted(rows, key=lambda each: known[each.row][0], reverse=bool(ranks[0]["high"]))
    return first if known[first.row][0] != known[second.row][0] else None


def _read(index: TermIndex, row: int) -> TableRow:
    source, position = index.places[row]
    passage, asked = source.passages[position], set(index.terms)
    cells = cells_of(source.text[passage.start : passage.end])
    labels = list(cells)
    # A row without a label is the total of its group.
    if cells and not cells[0] and (group := source.headings(position)[len(passage.headings) :]):
        labels[0] = f"total {group[0]}"
    held = [set(terms(_ASIDE.sub(" ", label), unigrams=True)) for label in labels]
    named = [len(found & asked) / (len(found) or 1) for found in held]
    in_cells = np.isin(index.terms, [term for found in held for term in found]) | index.in_sentence[row]
    coverage = (in_cells | index.in_title[index.passage_of[row]]) @ index.weights
    return TableRow(row, cells, [*passage.columns, *[""] * len(cells)], named, coverage, in_cells @ index.weights)
