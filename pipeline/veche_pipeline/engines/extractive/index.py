"""Where one question's terms occur in the sources, by sentence and by passage."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.engines.extractive.passages import passages_of, phrase
from veche_pipeline.engines.extractive.twins import outmatched
from veche_pipeline.evidence.in_place import as_read
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.text import is_english, sentences, terms
from veche_pipeline.text.codes import codes, is_about_another
from veche_pipeline.text.language import search_terms
from veche_pipeline.text.questions import is_question
from veche_pipeline.text.statements import labels
from veche_pipeline.text.word_forms import forms_among

Array = NDArray[np.float64]

_MOST_TERMS = 96
_ROWS_AT_ONCE = 16_384


class TermIndex:
    """Holds only the question's terms, so its size grows with the sources and no faster."""

    def __init__(self, question: str, sources: Sequence[SourceText], *, story: str = "") -> None:
        """The `story` around the question is not searched for, but says which order or ticket is meant."""
        self.question = question
        self._labels = labels(f"{story}\n{question}")
        self._codes = codes(f"{story}\n{question}")
        # A ticket tells a story and then asks. If terms must be cut, those of the story go.
        asking_first = " ".join(sorted(sentences(question), key=is_question, reverse=True))
        self.asked = search_terms(asking_first)[:_MOST_TERMS]
        self.terms = list(dict.fromkeys(self.asked))
        self.passages = list(passages_of(sources))
        self.places = [(passage.source, position) for passage in self.passages for position in passage.positions]
        self.sentence_terms = [found for passage in self.passages for found in passage.sentence_terms]
        title_terms = [passage.title_terms for passage in self.passages]
        # The stemmer has already made one term of an English word's forms.
        vocabulary = () if is_english(question) else set().union(*self.sentence_terms, *title_terms)
        forms = list(forms_among(self.terms, vocabulary).values())
        self.in_sentence = _occurrences(self.sentence_terms, forms)
        self.in_title = _occurrences(title_terms, forms)
        self.passage_of = np.repeat(np.arange(len(self.passages)), [len(passage.rows) for passage in self.passages])
        self.starts = np.array([passage.rows.start for passage in self.passages], np.intp)

    @cached_property
    def in_passage(self) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = np.logical_or.reduceat(self.in_sentence, self.starts) | self.in_title
        return found

    @cached_property
    def weights(self) -> Array:
        """Each term's share of the question, by its rarity among sentences and passages. They add up to 1."""
        by_sentence = np.log1p(len(self.places) / np.maximum(self.in_sentence.sum(axis=0), 1))
        by_passage = np.log1p(len(self.passages) / np.maximum(self.in_passage.sum(axis=0), 1))
        shares: Array = by_sentence * by_passage / (by_sentence @ by_passage)
        return shares

    @cached_property
    def passage_coverage(self) -> Array:
        return self.coverage(self.in_passage)

    @cached_property
    def titled_coverage(self) -> Array:
        """For each sentence, the weight of the terms that it or its title holds."""
        return self.coverage(self.in_sentence | self.in_title[self.passage_of])

    @cached_property
    def is_headed(self) -> NDArray[np.bool_]:
        """Whether each sentence stands under a heading that has a term of the question."""
        headed = np.array([not set(terms(passage.heading)).isdisjoint(self.terms) for passage in self.passages])
        found: NDArray[np.bool_] = headed[self.passage_of]
        return found

    @cached_property
    def is_outmatched(self) -> NDArray[np.bool_]:
        return outmatched(self.question, self.terms, self.passages, self.in_title, self.in_passage)

    @cached_property
    def asked_for(self) -> Array:
        """Whether the question has each passage's name."""
        question = phrase(self.question)
        matching = np.flatnonzero(self.passage_coverage >= self.passage_coverage.max() / 10).tolist()
        found = np.zeros(len(self.passages))
        found[matching] = [bool(name := self.passages[number].name) and name in question for number in matching]
        return found

    @cached_property
    def title_share(self) -> Array:
        """How much of each passage's title is in the question."""
        shares: Array = self.in_title.sum(axis=1) / [len(passage.title_terms) or 1 for passage in self.passages]
        return shares

    @cached_property
    def shared_phrases(self) -> Array:
        """For each sentence, the share of the question's neighbouring terms that are neighbours in it too."""
        pairs = frozenset(pairwise(self.asked))
        shares = np.zeros(len(self.places))
        for row in np.flatnonzero(self.in_sentence.sum(axis=1) > 1).tolist():
            shares[row] = len(pairs.intersection(pairwise(self.sentence_terms[row]))) / len(pairs)
        return shares

    def coverage(self, held: NDArray[np.bool_]) -> Array:
        """The weight of the terms in each row. A product of the whole would first copy it at eight times its size."""
        starts = range(0, len(held), _ROWS_AT_ONCE)
        return np.concatenate([held[start : start + _ROWS_AT_ONCE] @ self.weights for start in starts])

    def ranked(self, scores: Array, most: int) -> list[int]:
        """The eligible rows among the highest scores. Of equals, the earlier comes first."""
        order = np.argsort(-scores.round(9), kind="stable")
        return self.eligible(order[~self.is_outmatched[self.passage_of[order]]][: 10 * most].tolist())[:most]

    def eligible(self, rows: list[int]) -> list[int]:
        """Leaves out a section's twins, and sentences about "order 8" when the question is about "order 7"."""
        rows = [row for row in rows if not self.is_outmatched[self.passage_of[row]]]
        if self._codes:
            rows = [row for row in rows if not is_about_another(self._codes, self.titled(row))]
        if not self._labels:
            return rows
        kinds = {word for word, _ in self._labels}
        others = ({label for label in labels(self.titled(row)) if label[0] in kinds} for row in rows)
        return [row for row, found in zip(rows, others, strict=True) if not found or found & self._labels]

    def best_by_passage(self, values: Array) -> Array:
        best: Array = np.maximum.reduceat(values, self.starts)
        return best

    def text(self, row: int) -> str:
        source, position = self.places[row]
        return source.sentences[position]

    def titled(self, row: int) -> str:
        title = self.passages[self.passage_of[row]].title
        return f"{title}: {as_read(*self.places[row])}" if title else as_read(*self.places[row])

    def location(self, row: int) -> str:
        source, position = self.places[row]
        return source.location(position)


def _occurrences(texts: Sequence[Sequence[str]], forms: Sequence[Sequence[str]]) -> NDArray[np.bool_]:
    """A row for each text, and a column for each term of the question, which is given as its forms."""
    columns: dict[str, list[int]] = {}
    for column, term in enumerate(forms):
        for form in term:
            columns.setdefault(form, []).append(column)
    width, wanted = len(forms), frozenset(columns)
    found = np.zeros(len(texts) * width, np.bool_)
    held = ((row, form) for row, text in enumerate(texts) for form in wanted.intersection(text))
    found[[row * width + column for row, form in held for column in columns[form]]] = True
    return found.reshape(len(texts), width)
