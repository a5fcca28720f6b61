"""Gives the reader a few sentences, and judges the words that it points at."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from veche_pipeline.engines.extractive.extent import with_antecedent
from veche_pipeline.engines.extractive.index import TermIndex
from veche_pipeline.engines.extractive.question_kinds import closing_subject, fits, is_everyday
from veche_pipeline.evidence.in_place import as_read
from veche_pipeline.models.small.pairs import Reranker
from veche_pipeline.models.small.reader import Reader
from veche_pipeline.text import terms, words

# `python -m benchmarks.roles.fit_reading` prints these two.
WEIGHTS = {
    "margin": 0.15,
    "relevance": 0.09,
    "everyday": 1.3,
    "subject is missing": -1.69,
    "repeats the question": -0.26,
}
LEAST_SCORE = -0.40

_TYPICAL_RELEVANCE = 3.0  # Stands in when the reranker is off.
_MOST_SENTENCES_JUDGED = 3
_CLOSE_MARGIN = 1.5
_CLEAR_PREFERENCE = 5.0


@dataclass(frozen=True)
class ShortAnswer:
    text: str
    row: int  # The sentence that holds it.
    margin: float  # By how much the reader prefers it to "the text does not say".


@dataclass(frozen=True)
class JudgedAnswer:
    answer: ShortAnswer
    features: dict[str, float]

    @property
    def score(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.features.items())

    @property
    def holds(self) -> bool:
        return self.score >= LEAST_SCORE

    @property
    def stands_alone(self) -> bool:
        """Whether it can lead the result. "Two years" cannot, if toasters were asked about and kettles are quoted."""
        return not (self.features["everyday"] and self.features["subject is missing"])

    def contests(self, other: "JudgedAnswer") -> bool:
        """Whether the reranker much prefers its sentence to the one in which the reader found `other`."""
        return self.features["relevance"] - other.features["relevance"] >= _CLEAR_PREFERENCE


@dataclass(frozen=True)
class Reading:
    """One question, put to the sentences of one index."""

    asked: str  # As `for_the_reader` words it.
    index: TermIndex
    reader: Reader
    reranker: Reranker | None

    async def candidates(self, rows: Sequence[int]) -> list[ShortAnswer]:
        """The possible answers within these sentences, best first, from one run of the reader."""
        pieces = [self._as_read(row) for row in rows]
        text, starts = " ".join(pieces), list(accumulate((len(piece) + 1 for piece in pieces), initial=0))
        found = []
        for span in await self.reader.read(self.asked, text):
            row = rows[bisect_right(starts, span.start) - 1]
            answer = text[span.start : span.end].strip(" .,;:")
            is_quoted = answer in self.index.text(row) or answer == self.index.places[row][0].title
            # The reader learnt on prose, and picks among the cells of a row at random.
            if (
                is_quoted
                and not self.index.passages[self.index.passage_of[row]].is_row
                and words(answer)
                and fits(self.asked, answer)
            ):
                found.append(ShortAnswer(answer, row, span.margin))
        return found

    async def best(self, rows: Sequence[int]) -> JudgedAnswer | None:
        """The likeliest answer within these sentences. Whether it `holds` is for the caller to ask."""
        by_row: dict[int, list[ShortAnswer]] = {}
        for answer in await self.candidates(rows):
            by_row.setdefault(answer.row, []).append(answer)
        answers = [_undivided(found) for found in by_row.values()][:_MOST_SENTENCES_JUDGED]
        judged = [JudgedAnswer(answer, await self._features(answer)) for answer in answers]
        return max(judged, key=lambda each: each.score, default=None)

    async def _features(self, answer: ShortAnswer) -> dict[str, float]:
        index, relevance = self.index, _TYPICAL_RELEVANCE
        if self.reranker:
            first, *rest = with_antecedent(index, answer.row)
            passage = " ".join([index.titled(first), *map(index.text, rest)])
            relevance = float((await self.reranker.score(self.asked, [passage]))[0])
        subject, home = set(terms(closing_subject(self.asked))), index.passages[index.passage_of[answer.row]]
        about = [home.title_terms, *home.sentence_terms]
        return {
            "margin": answer.margin,
            "relevance": relevance,
            # The reader learnt on an encyclopedia. It underrates everyday questions and terse notes.
            "everyday": is_everyday(self.asked) or index.places[answer.row][0].memory is not None,
            "subject is missing": bool(subject) and all(subject.isdisjoint(found) for found in about),
            "repeats the question": set(terms(answer.text)) <= set(index.terms),
        }

    def _as_read(self, row: int) -> str:
        """A memory's author tells whom its "I" means. A document's title only distracts the reader."""
        source, position = self.index.places[row]
        text = as_read(source, position)
        return f"{source.title}: {text}" if source.memory and source.title and not position else text


def _undivided(answers: Sequence[ShortAnswer]) -> ShortAnswer:
    """The best of one sentence. Torn between "Sales" and "Marketing", it is "Sales and joined Marketing"."""
    best = answers[0]
    close = [each.text for each in answers if each.margin >= best.margin - _CLOSE_MARGIN]
    others = [text for text in close if set(words(text)).isdisjoint(words(best.text))]
    wider = (each.text for each in answers if all(text in each.text for text in (best.text, *others)))
    return replace(best, text=next(wider, best.text))
