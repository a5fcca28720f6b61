"""The signals that ranking blends, each a number for every candidate."""

import numpy as np

from veche_pipeline.memory.selection import traits
from veche_pipeline.memory.selection.candidates import Candidates, Mask, Numbers
from veche_pipeline.memory.selection.in_time import nearness
from veche_pipeline.memory.selection.question import Question
from veche_schemas.v1.memory_pb2 import KIND_EPISODE

# How much of a neighbour's words count as a turn's own, from four turns before to three after.
_WINDOW = np.array([0.15, 0.2, 0.4, 0.6, 1, 0.4, 0.3, 0.15])
_OFFSETS = np.arange(-4, 4)[:, None]
_TWO_BEFORE, _BEFORE, _AFTER, _TWO_AFTER = 2, 3, 5, 6
# Of fewer turns, what they share is their topic.
_LEAST_TURNS = 16
_DAYS_OF_A_MONTH = 31
# The cosines of two words that have nothing to do with each other, and of two that mean the same.
_UNRELATED, _SYNONYMS = 0.25, 0.85

NAMES = (
    *("words", "words_around", "words_against_best", "thread_against_best"),
    *("like_words", "like_words_around", "like_words_against_best", "like_words_in_thread"),
    *("meaning", "topic", "topic_of_own_last_turn", "topic_after", "topic_of_question", "topic_in_thread"),
    *("author", "first_author", "day", "month", "year", "answers_when", "answers_name"),
    *traits.STYLE,
    "echo",
)


class Features:
    """Only memories that the reader may see lend anything to their neighbours."""

    def __init__(self, question: Question, candidates: Candidates) -> None:
        self._question = question
        self._candidates = candidates
        self._authors, self._author_terms = candidates.named_authors(question.terms)
        count = len(candidates.memories)
        near = np.clip(np.arange(count) + _OFFSETS, 0, count - 1)
        beside = (np.abs(candidates.places[near] - candidates.places) <= np.abs(_OFFSETS)) & candidates.allowed[near]
        self._near, self._beside = near, beside & (near - np.arange(count) == _OFFSETS)
        # A memory on its own says all that there is to say, so it stands in for its own neighbours.
        self._alone: Mask = self._beside.sum(axis=0) <= candidates.allowed
        self._near[:, self._alone] = np.flatnonzero(self._alone)
        self._beside[:, self._alone] = self._beside[4] = True
        self.in_conversation: Mask = (candidates.traits[traits.KIND] == KIND_EPISODE) & ~self._alone
        self._trusted = (
            candidates.traits[traits.ENGLISH] * question.english if question.embedder_knows_only_english else 1
        )
        self.similarity: Numbers = (candidates.vectors @ question.vector).astype(np.float64) * self._trusted
        # Zero but for the memories that the multilingual model found near the question.
        self.multilingual: Numbers = np.zeros(count)
        if cosines := question.multilingual_cosines:
            self.multilingual[:] = [cosines.get(memory.id, 0) for memory in candidates.memories]

    def matrix(self) -> Numbers:
        """One row for each of NAMES."""
        return np.array([*self._of_words(), *self._of_meaning(), *self._of_cues(), *self._of_style(), self._echo()])

    def beside(self, marked: Mask) -> Mask:
        """Those within two turns of a marked one."""
        near: Mask = (marked[self._near] & self._beside)[_TWO_BEFORE : _TWO_AFTER + 1].any(axis=0)
        return near

    def _of_words(self) -> list[Numbers]:
        candidates = self._candidates
        # An author's name says whose turn is wanted, not what it is about.
        matches = (
            np.delete(candidates.matches, self._author_terms, axis=0) if self._author_terms else candidates.matches
        )
        idf = _rarity(((matches > 0) & candidates.allowed).sum(axis=1), among=int(candidates.allowed.sum()))
        spread = np.einsum("tkn,kn->tn", matches[:, self._near], self._beside * _WINDOW[:, None])
        spread[:, self._alone] = matches[:, self._alone]
        around = idf @ (spread / (spread + 1))
        in_thread = self._best_in_thread(around)
        best = max(around[candidates.allowed].max(initial=0), 0.1)
        return [idf @ matches, around, around / best, in_thread / best, *self._of_like_words(matches)]

    def _of_like_words(self, matches: Numbers) -> list[Numbers]:
        """As for the words themselves, where "puppy" is also a good part of a match for "dog"."""
        candidates, likeness = self._candidates, (matches > 0) * 1.0
        if table := self._question.word_table:
            stems = [forms[0] for at, forms in enumerate(self._question.terms) if at not in self._author_terms]
            near = (candidates.nearest_words(stems, table) - _UNRELATED) / (_SYNONYMS - _UNRELATED)
            likeness = np.maximum(likeness, np.minimum(near, 1) * candidates.traits[traits.ENGLISH])
        seen = likeness * candidates.allowed
        weights = _rarity((seen**2).sum(axis=1), among=int(candidates.allowed.sum()))
        around = weights @ (likeness[:, self._near] * (self._beside * _WINDOW[:, None])).max(axis=1)
        in_thread = weights @ np.maximum.reduceat(seen, candidates.thread_starts, axis=1)
        best = max(around[candidates.allowed].max(initial=0), 0.1)
        return [weights @ likeness, around, around / best, np.maximum(in_thread[candidates.threads], around)]

    def _of_meaning(self) -> list[Numbers]:
        topic = self._topic() * self._trusted + self.multilingual
        near = topic[self._near] * self._beside
        asked = self._candidates.traits[traits.ASKS][self._near[_BEFORE]] * ~self._alone
        authors = self._candidates.traits[traits.AUTHOR]
        is_own = (self._beside & (authors[self._near] == authors))[_BEFORE::-1]
        own_last = np.take_along_axis(near[_BEFORE::-1] * is_own, is_own.argmax(axis=0)[None], axis=0)[0]
        return [
            self.similarity + self.multilingual,
            topic,
            own_last,
            near[_AFTER],
            asked * near[_BEFORE],
            self._best_in_thread(topic),
        ]

    def _topic(self) -> Numbers:
        """The cosine without what all of a conversation's turns share, or all of one author's."""
        candidates, talk = self._candidates, self.in_conversation & self._candidates.allowed
        if np.count_nonzero(talk) < _LEAST_TURNS:
            return self.similarity
        groups = [talk, *(talk & (candidates.traits[traits.AUTHOR] == author) for author in self._authors[:2])]
        vectors, query = candidates.vectors, self._question.vector
        sums = np.array([group for group in groups if group.sum() >= _LEAST_TURNS], np.float32) @ vectors
        basis, spread, _ = np.linalg.svd(sums.T, full_matrices=False)
        basis = basis[:, spread > 1e-3 * spread[0]]
        theirs, ours = vectors @ basis, query @ basis
        lengths = np.sqrt(np.maximum((1 - (theirs**2).sum(axis=1)) * (1 - ours @ ours), 1e-2))
        topic: Numbers = (self.similarity - theirs @ ours) / lengths
        return topic

    def _of_cues(self) -> list[Numbers]:
        question, columns = self._question, self._candidates.traits
        nothing = np.zeros_like(self.similarity)
        first = (columns[traits.AUTHOR] == self._authors[0]) * 1.0 if self._authors else nothing
        dates = [nothing] * 3
        if named := question.time.named:
            days = max((period.end - period.start).days for period in named)
            dates[0 if days == 1 else 1 if days <= _DAYS_OF_A_MONTH else 2] = nearness(
                question, columns[traits.OBSERVED]
            )
        talk = self.in_conversation
        return [
            *((first, nothing) if len(self._authors) == 1 else (nothing, first)),
            *dates,
            columns[traits.DATED] * question.asks_when,
            columns[traits.NAMES] * (talk & question.asks_name),
        ]

    def _of_style(self) -> Numbers:
        """Against the conversation's usual, and nothing for a memory that is not a turn."""
        styles, talk = self._candidates.traits[traits.STYLES], self.in_conversation
        seen = talk & self._candidates.allowed
        centred: Numbers = (styles - (styles @ seen)[:, None] / max(seen.sum(), 1)) * talk
        return centred

    def _echo(self) -> Numbers:
        """How far a turn only repeats the one before, against the conversation's usual."""
        vectors = self._candidates.vectors
        replies = self.in_conversation & self._beside[_BEFORE] & self._candidates.allowed
        cosines = np.concatenate([[0], np.einsum("nd,nd->n", vectors[1:], vectors[:-1])])
        centred: Numbers = (cosines - cosines @ replies / max(replies.sum(), 1)) * replies
        return centred

    def _best_in_thread(self, values: Numbers) -> Numbers:
        candidates = self._candidates
        best = np.maximum.reduceat(np.where(candidates.allowed, values, 0), candidates.thread_starts)
        of_own_thread: Numbers = np.maximum(best[candidates.threads], values)
        return of_own_thread


def _rarity(found: Numbers, *, among: int) -> Numbers:
    """For terms that so many memories have, BM25's weights, as shares."""
    idf = np.log(1 + (among - found + 0.5) / (found + 0.5)) * (found > 0)
    shares: Numbers = idf / max(idf.sum(), 1e-9)
    return shares
