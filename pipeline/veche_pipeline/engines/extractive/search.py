"""Finds the sentences that answer one assignment. Words decide where they can, and the reranker where they cannot."""

from collections.abc import Iterable, Sequence

import numpy as np

from veche_pipeline.engines.extractive.first_pass import first_scores
from veche_pipeline.engines.extractive.follow_up import follow_up, leads_from, witnesses
from veche_pipeline.engines.extractive.index import Array, TermIndex
from veche_pipeline.engines.extractive.weights import FITTED
from veche_pipeline.evidence.sources import SourceText, reading
from veche_pipeline.models.small.pairs import Reranker
from veche_pipeline.text import is_english
from veche_pipeline.text.questions import without_story
from veche_schemas.v1.envelope_pb2 import Assignment, Finding
from veche_schemas.v1.result_pb2 import Claim, Evidence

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


async def find(
    assignment: Assignment, sources: Sequence[SourceText], reranker: Reranker | None, *, with_leads: bool = False
) -> Finding:
    """At most MOST_QUOTES claims, each one sentence word for word. None when the sources do not answer."""
    index = await reading(sources, lambda: TermIndex(assignment.question, sources))
    if not (index.terms and index.places):
        return Finding()
    if assignment.disputed:
        return _quoting(index, await reading(sources, lambda: witnesses(index, assignment.disputed)))
    if assignment.leads:
        return _quoting(index, await reading(sources, lambda: follow_up(index, assignment)))
    reranker = reranker if is_english(assignment.question) else None
    rows = await _first_pass(index, sources, reranker)
    if not rows and (asked := without_story(assignment.question)):
        index = await reading(sources, lambda: TermIndex(asked, sources, story=assignment.question))
        return _quoting(index, await _first_pass(index, sources, reranker))
    finding = _quoting(index, rows)
    if with_leads:
        finding.leads.extend(await reading(sources, lambda: leads_from(index, rows)))
    return finding


async def _first_pass(index: TermIndex, sources: Sequence[SourceText], reranker: Reranker | None) -> list[int]:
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


def _is_long(index: TermIndex) -> bool:
    return len(index.terms) >= _TERMS_OF_A_LONG_QUESTION


def _stands_out(index: TermIndex, scores: Array, row: int, best: int) -> bool:
    """A short question has a short answer. A long one may need a sentence for each of its clauses."""
    if _is_long(index):
        return bool(scores[row] >= 0.02 * scores[best] and index.titled_coverage[row])
    return bool(scores[row] >= 0.5 * scores[best] and (index.in_sentence[row].any() or index.is_headed[row]))


async def _rerank(index: TermIndex, rows: list[int], likely: list[int], reranker: Reranker) -> list[int]:
    logits = await reranker.score(index.question, [index.titled(row) for row in rows])
    merit = dict(zip(rows, logits + _LOGITS_PER_COVERAGE * index.passage_coverage[index.passage_of[rows]], strict=True))
    least = max(_LEAST_MERIT_WHEN_LONG if _is_long(index) else _LEAST_MERIT, max(merit.values()) - _MOST_MERIT_BEHIND)
    approved = sorted((row for row in rows if merit[row] >= least), key=lambda row: -merit[row])
    if approved and _is_long(index):
        return [approved[0], *likely, *approved]
    return approved


def _quoting(index: TermIndex, rows: Iterable[int]) -> Finding:
    quotes = list(dict.fromkeys((index.places[row][0].ref, index.text(row)) for row in rows))[:MOST_QUOTES]
    return Finding(claims=[Claim(text=quote, evidence=[Evidence(ref=ref, quote=quote)]) for ref, quote in quotes])
