"""Where one question's terms occur in the sources, by sentence and by passage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.roles.sources import Source
from veche_pipeline.text import sentences, terms, words
from veche_pipeline.text.language import without_foreign_stop_words
from veche_pipeline.text.questions import is_question

Array = NDArray[np.float64]

_MOST_TERMS = 96
_SENTENCES_IN_A_PASSAGE = 12


@dataclass(frozen=True, eq=False)
class Passage:
    """A short source, or a stretch of a long one."""

    source: Source
    positions: range  # In the source's sentences.
    rows: range  # In the index.

    @cached_property
    def name(self) -> str:
        """The title as other texts would mention it, ready to be found in a `phrase`. Empty without one."""
        title = "" if self.source.memory else self.source.title.partition("(")[0].partition(",")[0]
        return phrase(title) if terms(title) else ""


def phrase(text: str) -> str:
    """A form in which `in` finds whole words, whatever their case and punctuation."""
    joined = " ".join(words(text))
    return f" {joined} " if joined[:1] < "\u0e00" else joined


class Index:
    """Holds only the question's terms, so its size grows with the sources and no faster."""

    def __init__(self, question: str, sources: Sequence[Source]) -> None:
        self.question = question
        # A ticket tells a story and then asks. If terms must be cut, those of the story go.
        asking_first = " ".join(sorted(sentences(question), key=is_question, reverse=True))
        self.asked = without_foreign_stop_words(terms(asking_first, unigrams=True), question)[:_MOST_TERMS]
        columns = {term: column for column, term in enumerate(dict.fromkeys(self.asked))}
        self.terms = list(columns)
        self.passages: list[Passage] = []
        self.places: list[tuple[Source, int]] = []
        for source in sources:
            for first in range(0, len(source.sentences), _SENTENCES_IN_A_PASSAGE):
                positions = range(first, min(first + _SENTENCES_IN_A_PASSAGE, len(source.sentences)))
                self.passages.append(
                    Passage(source, positions, range(len(self.places), len(self.places) + len(positions)))
                )
                self.places += [(source, position) for position in positions]
        self.sentence_terms = [found for source in sources for found in source.sentence_terms]
        self.in_sentence = _occurrences(self.sentence_terms, columns)
        self.in_title = _occurrences([passage.source.title_terms for passage in self.passages], columns)
        self.passage_of = np.repeat(np.arange(len(self.passages)), [len(passage.rows) for passage in self.passages])

    @cached_property
    def in_passage(self) -> NDArray[np.bool_]:
        starts = [passage.rows.start for passage in self.passages]
        found: NDArray[np.bool_] = np.logical_or.reduceat(self.in_sentence, starts) | self.in_title
        return found

    @cached_property
    def weights(self) -> Array:
        """Each term's share of the question, by its rarity among the sentences. They add up to 1."""
        holders = np.maximum(self.in_sentence.sum(axis=0) + self.in_title.sum(axis=0), 1)
        rarity: Array = np.log1p((len(self.places) + 1) / holders)
        return rarity / rarity.sum()

    def text(self, row: int) -> str:
        source, position = self.places[row]
        return source.sentences[position]

    def titled(self, row: int) -> str:
        title = self.places[row][0].title
        return f"{title}: {self.text(row)}" if title else self.text(row)


def _occurrences(texts: Sequence[Sequence[str]], columns: dict[str, int]) -> NDArray[np.bool_]:
    width, wanted = len(columns), frozenset(columns)
    found = np.zeros(len(texts) * width, np.bool_)
    found[[row * width + columns[term] for row, text in enumerate(texts) for term in wanted.intersection(text)]] = True
    return found.reshape(len(texts), width)
