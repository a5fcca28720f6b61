"""Finds the sentences that bear on a question. Words decide where they can, and the reranker where they cannot."""

from collections.abc import Sequence

import numpy as np

from veche_pipeline.engines.extractive.first_pass import first_scores
from veche_pipeline.engines.extractive.index import Array, TermIndex
from veche_pipeline.engines.extractive.weights import FITTED
from veche_pipeline.evidence.sources import SourceText, reading
from veche_pipeline.models.small.pairs import Reranker

MOST_QUOTES = 5

_COMPLETE = 0.999
_CONVINCING_COVERAGE, _CONVINCING_TERMS = 0.45, 3
_PLAUSIBLE_COVERAGE = 0.33
_TERMS_OF_A_LONG_QUESTION = 5
_RERANKED = 6
# A sentence's merit is its logit plus some for its passage's coverage. Long questions gather both by chance.
_LOGITS_PER_COVERAGE = 6
_LEAST_MERIT, _LEAST_MERIT_WHEN_LONG = -2.0, -1.3
_MOST_MERIT_BEHIND = 5


async def search(index: TermIndex, sources: Sequence[SourceText], reranker: Reranker | None) -> list[int]:
    """Rows of the index, best first. None when the sources are about something else."""
    complete = np.flatnonzero(
        (index.titled_coverage > _COMPLETE) & (index.in_sentence.any(axis=1) | index.is_headed)
    ).tolist()
    if len(complete := index.eligible(complete)) == 1:
        return complete
    scores = await reading(sources, lambda: first_scores(index, FITTED))
    if complete:
        return sorted(complete, key=lambda row: -scores[row])
    ranked = index.ranked(scores, _RERANKED)
    likely = [row for row in ranked if _stands_out(index, scores, row, ranked[0])]
    best = index.passage_of[ranked[:MOST_QUOTES]]
    coverage, matched = index.passage_coverage[best], index.in_passage[best].sum(axis=1)
    if not ranked or ((coverage >= _CONVINCING_COVERAGE) & (matched >= _CONVINCING_TERMS)).any():
        return likely
    if reranker:
        return await _rerank(index, ranked, likely, reranker)
    named = (
        (index.asked_for[best] > 0)
        & (matched >= index.in_title[best].sum(axis=1) + 2)
        & index.in_title[best].any(axis=1)
    )
    return likely if (named | ((coverage >= _PLAUSIBLE_COVERAGE) & (matched >= 2))).any() else []


def is_long(index: TermIndex) -> bool:
    return len(index.terms) >= _TERMS_OF_A_LONG_QUESTION


def _stands_out(index: TermIndex, scores: Array, row: int, best: int) -> bool:
    """A short question has a short answer. A long one may need a sentence for each of its clauses."""
    if is_long(index):
        return bool(scores[row] >= 0.02 * scores[best] and index.titled_coverage[row])
    return bool(scores[row] >= 0.5 * scores[best] and (index.in_sentence[row].any() or index.is_headed[row]))


async def _rerank(index: TermIndex, rows: list[int], likely: list[int], reranker: Reranker) -> list[int]:
    logits = await reranker.score(index.question, [index.titled(row) for row in rows])
    merit = dict(zip(rows, logits + _LOGITS_PER_COVERAGE * index.passage_coverage[index.passage_of[rows]], strict=True))
    least = max(_LEAST_MERIT_WHEN_LONG if is_long(index) else _LEAST_MERIT, max(merit.values()) - _MOST_MERIT_BEHIND)
    approved = sorted((row for row in rows if merit[row] >= least), key=lambda row: -merit[row])
    if approved and is_long(index):
        return [approved[0], *likely, *approved]
    return approved


async def nearest(index: TermIndex, sources: Sequence[SourceText]) -> list[int]:
    """The rows that come closest by their words, best first, however poorly they match."""
    return index.ranked(await reading(sources, lambda: first_scores(index, FITTED)), _RERANKED)
