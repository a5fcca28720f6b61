"""Finds the sentences that bear on a question when it, or they, are not in English.

Runs of letters find a word's forms in any language, and the multilingual model finds the same meaning in other words.
"""

from collections.abc import Sequence

import numpy as np

from veche_pipeline.engines.extractive.first_pass import first_scores
from veche_pipeline.engines.extractive.index import Array, TermIndex
from veche_pipeline.engines.extractive.weights import FITTED
from veche_pipeline.evidence.sources import SourceText, reading
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.multilingual import Multilingual
from veche_pipeline.text import terms
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.language import search_words
from veche_pipeline.text.statements import labels
from veche_pipeline.text.word_forms import grams, spelling

_MOST_GRAMS = 400
_COMPARED = 8
_MOST_QUOTED = 3
_MOST_SENTENCES, _MOST_GROUPS, _GROUP = 128, 400, 3
# A sentence's coverage is the share of the question's letter runs that it holds, each counted by its rarity.
_DECISIVE_COVERAGE, _DECISIVE_LEAD = 0.55, 0.25
_PLAUSIBLE_COVERAGE = 0.27
_PASSAGE_WEIGHT, _TITLE_WEIGHT, _COSINE_WEIGHT, _ALIGNMENT_WEIGHT = 0.3, 0.7, 0.5, 2
_LEAST_COSINE, _LEAST_WITH_ALIGNMENT, _LEAST_WITH_COVERAGE = 0.42, 0.92, 0.68
_RIVAL_SHARE = 0.65


async def search_any_language(index: TermIndex, sources: Sequence[SourceText], models: SmallModels) -> list[int]:
    """Rows of the index, best first. None when the sources are about something else."""
    coverage, by_words = await reading(sources, lambda: _by_words(index))
    if not (rows := index.ranked(by_words, _COMPARED)):
        return []
    best, lead = coverage[rows].max(), by_words[rows[0]] - by_words[rows[1:]].max(initial=0)
    is_decided = coverage[rows[0]] >= _DECISIVE_COVERAGE and lead >= _DECISIVE_LEAD
    if is_decided or not (model := await models.multilingual()):
        return _with_rivals(rows, by_words[rows]) if best >= _PLAUSIBLE_COVERAGE else []
    if best < _PLAUSIBLE_COVERAGE or len(index.places) <= 2 * _COMPARED:
        rows = await _worth_comparing(index, by_words, model)
    cosines, alignments = await model.compare(index.question, [index.titled(row) for row in rows])
    scores: Array = by_words[rows] + _COSINE_WEIGHT * cosines + _ALIGNMENT_WEIGHT * alignments
    has_words = (coverage[rows] > 0) & (coverage[rows] + cosines >= _LEAST_WITH_COVERAGE)
    has_meaning = (cosines >= _LEAST_COSINE) & (cosines + alignments >= _LEAST_WITH_ALIGNMENT)
    order = np.argsort(-scores, kind="stable").tolist()
    order = [at for at in order if has_words[at] or not _numbers_another(index, rows[at])]
    if not (has_words | has_meaning)[order].any():
        return []
    return _with_rivals([rows[at] for at in order], scores[order])


def to_quote(index: TermIndex, rows: Sequence[int]) -> list[int]:
    """The best few, and the sentence after the first if only that denies something, for it may be the exception."""
    source, position = index.places[rows[0]]
    has_next = index.places[rows[0] + 1 : rows[0] + 2] == [(source, position + 1)]
    goes_on = has_next and source.passages[position + 1] is source.passages[position]
    may_qualify = goes_on and has_denial(index.text(rows[0] + 1)) and not has_denial(index.text(rows[0]))
    return [*rows[:_MOST_QUOTED], *[rows[0] + 1] * may_qualify]


def _by_words(index: TermIndex) -> tuple[Array, Array]:
    """For each sentence, its coverage and its score. A title's words count the same for every sentence under it."""
    asked = grams(search_words(index.question))[:_MOST_GRAMS]
    spelt = [spelling(index.titled(row)) for row in range(len(index.places))]
    own, around, total = np.zeros(len(spelt)), np.zeros(len(index.passages)), 0.0
    for gram in asked:
        held = np.array([gram in sentence for sentence in spelt])
        weight = np.log((len(spelt) + 1) / (max(held.sum(), 1) + 0.5))
        own += weight * held
        around += weight * np.logical_or.reduceat(held, index.starts)
        total += weight
    coverage, fitted = own / (total or 1), first_scores(index, FITTED)
    # The fitted ranking knows what a title says of its sentences, so it counts as far as the question names one.
    named = index.title_share[index.passage_of] * index.titled_coverage.max()
    by_title = _TITLE_WEIGHT * named * fitted / fitted.max()
    return coverage, coverage + _PASSAGE_WEIGHT * around[index.passage_of] / (total or 1) + by_title


async def _worth_comparing(index: TermIndex, by_words: Array, model: Multilingual) -> list[int]:
    """Where words say little: every sentence of short sources, or those of a long one's likeliest stretches."""
    if len(index.places) <= _MOST_SENTENCES:
        return index.ranked(by_words, _MOST_SENTENCES)
    groups = [each.rows[at : at + _GROUP] for each in index.passages for at in range(0, len(each.rows), _GROUP)]
    groups = sorted(groups, key=lambda group: -by_words[group.start : group.stop].max())[:_MOST_GROUPS]
    texts = [" ".join([index.titled(group[0]), *map(index.text, group[1:])]) for group in groups]
    _, alignments = await model.compare(index.question, texts)
    return index.eligible([row for at in np.argsort(-alignments, kind="stable")[:_COMPARED] for row in groups[at]])


def _numbers_another(index: TermIndex, row: int) -> bool:
    """The model takes "Bestellung 7" for "order 8", and the words do not show that both name an order."""
    asked, sentence = labels(index.question), index.titled(row)
    return bool(asked and labels(sentence)) and not any(number in terms(sentence) for _, number in asked)


def _with_rivals(rows: list[int], scores: Array) -> list[int]:
    return [row for row, score in zip(rows, scores, strict=True) if score >= _RIVAL_SHARE * scores[0]]
