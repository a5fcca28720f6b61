"""The follow-up: an answer that spans two passages. They are judged as a pair, and then their sentences."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from veche_pipeline.engines.extractive import first_pass
from veche_pipeline.engines.extractive.index import Array, TermIndex
from veche_pipeline.engines.extractive.passages import phrase
from veche_pipeline.engines.extractive.weights import Features, Weights, logistic, softmax, weigh
from veche_pipeline.text import terms
from veche_pipeline.text.statements import names

_BEST_PASSAGES = 10
_LED_TO_PASSAGES = 6
_COMMON_NAME = 0.15  # The rarity of a single word that four passages share.


class Chains:
    """Reads the passages that the first pass ranked highest, and those that its leads point to."""

    def __init__(self, index: TermIndex, first_scores: Array, leads: Sequence[str]) -> None:
        self.index = index
        order: list[int] = np.argsort(-index.best_by_passage(first_scores), kind="stable").tolist()
        led_to = _led_to(index, order[_BEST_PASSAGES:], leads)
        self.chosen = np.array(order[:_BEST_PASSAGES] + led_to[:_LED_TO_PASSAGES])
        self.passages = [index.passages[number] for number in self.chosen]
        self.rows = [row for passage in self.passages for row in passage.rows]
        self.owner = np.repeat(np.arange(len(self.passages)), [len(passage.rows) for passage in self.passages])
        self.starts = np.flatnonzero(np.diff(self.owner, prepend=-1))

    def scores(self, weights: Weights) -> Array:
        """For each sentence of the index, roughly the probability that it is evidence. Needs two passages."""
        pairs = self.pairs(weights)
        within = logistic(weigh(self.sentence_features(pairs), weights["linked sentence"]))
        scores = np.zeros(len(self.index.places))
        scores[self.rows] = pairs.sum(axis=1)[self.owner] * within
        return scores

    def adds_to(self, anchor: int, row: int) -> bool:
        """Whether a sentence has a reason to stand beside `anchor`. Some pair always wins, even when none is needed."""
        index, at = self.index, self.rows.index(row)
        passage, home = index.passage_of[row], index.passage_of[anchor]
        links = self.mentions + (self.shared_names > _COMMON_NAME)
        opens = at in self.starts and index.passages[passage].name
        if not (index.titled_coverage[row] or links[at].any() or opens):
            return False
        between = self._by_passage(links + self.title_echo)
        news = index.in_passage[passage] & ~index.in_passage[home]
        named = index.asked_for[passage] and (news.any() or index.in_title[passage].any())
        return bool(passage == home or named or news.sum() >= 2 or (between + between.T)[self.owner[at]].any())

    def pairs(self, weights: Weights) -> Array:
        """The probability that each two passages are the ones needed."""
        one_way = weigh(self.pair_features(), weights["pair"])
        both_ways = one_way + one_way.T
        np.fill_diagonal(both_ways, -np.inf)
        return 2 * softmax(both_ways)

    def pair_features(self) -> Features:
        """For each ordered pair: the first passage, and how it bears on the second."""
        index = self.index
        held, titles, asked_for = (
            index.in_passage[self.chosen],
            index.in_title[self.chosen],
            index.asked_for[self.chosen],
        )
        together = (held[:, None] | held) @ index.weights
        scale = max(together.max(), 1e-9)
        best_rows = [max(passage.rows, key=index.titled_coverage.__getitem__) for passage in self.passages]
        best = index.in_sentence[best_rows] | titles
        coverage = index.in_sentence[self.rows] @ index.weights / scale
        mentions = self._by_passage(self.mentions)
        alone = first_pass.passage_features(index)
        return {name: np.broadcast_to(values[self.chosen, None], together.shape) for name, values in alone.items()} | {
            "coverage together": together / scale,
            "coverage of the two best sentences": (best[:, None] | best) @ index.weights / scale,
            "both names are in the question": np.outer(asked_for, asked_for) * ~(titles @ titles.T),
            "mentions the other": mentions,
            "mentions the other, which the question does not": mentions * (1 - asked_for),
            "a matching sentence mentions the other": self._by_passage(self.mentions * coverage[:, None]),
            "mention each other": mentions * mentions.T,
            "holds terms of the other's title": self._by_passage(self.title_echo),
            "share a rare name": self._by_passage(self.shared_names),
        }

    def sentence_features(self, pairs: Array) -> Features:
        """For each sentence that is read, supposing that its passage is needed."""
        index = self.index
        partners = (pairs / pairs.sum(axis=1, keepdims=True).clip(1e-12))[self.owner]
        lacked = (1 - partners @ index.in_passage[self.chosen]).clip(0)
        held = index.in_sentence[self.rows] & ~index.in_title[self.chosen][self.owner]
        return {name: values[self.rows] for name, values in first_pass.sentence_features(index).items()} | {
            "coverage that the partner lacks": np.sqrt((held * lacked) @ index.weights),
            "mentions the partner": (self.mentions * partners).sum(axis=1),
            "holds terms of the partner's title": (self.title_echo * partners).sum(axis=1),
            "shares a rare name with the partner": (self.shared_names * partners).sum(axis=1),
        }

    @cached_property
    def mentions(self) -> Array:
        """Whether each sentence has the title of each other passage."""
        texts = [phrase(self.index.text(row)) for row in self.rows]
        found = np.array([[bool(p.name) and p.name in text for p in self.passages] for text in texts], float)
        within = np.array([[other.name in passage.name for other in self.passages] for passage in self.passages])
        return self._of_others(found * ~within[self.owner])

    @cached_property
    def title_echo(self) -> Array:
        """How much of each other passage's title is in each sentence, not counting the question's terms."""
        titles = [set(passage.title_terms).difference(self.index.terms) for passage in self.passages]
        found = [set(self.index.sentence_terms[row]) for row in self.rows]
        return self._of_others(np.array([[len(title & own) / (len(title) or 1) for title in titles] for own in found]))

    @cached_property
    def shared_names(self) -> Array:
        """How rare the rarest name is that each sentence shares with each other passage and not with the question."""
        question = self.index.question
        named = [[name for name in names(self.index.text(row)) if name not in question] for row in self.rows]
        holders: dict[str, set[int]] = {}
        for owner, found in zip(self.owner.tolist(), named, strict=True):
            for name in found:
                holders.setdefault(name, set()).add(owner)
        shared = np.zeros((len(self.rows), len(self.passages)))
        for row, found in enumerate(named):
            for name in found:
                if (count := len(holders[name])) > 1:
                    for other in holders[name]:
                        shared[row, other] = max(shared[row, other], (1 if " " in name else 0.4) / (count - 1))
        return self._of_others(shared)

    def _of_others(self, links: Array) -> Array:
        links[np.arange(len(self.rows)), self.owner] = 0
        return links

    def _by_passage(self, values: Array) -> Array:
        best: Array = np.maximum.reduceat(values, self.starts)
        return best


def _led_to(index: TermIndex, numbers: Sequence[int], leads: Sequence[str]) -> list[int]:
    """Of these passages, those whose title is a lead, and then those that mention one."""
    wanted = [found for lead in leads if (found := set(terms(lead)))]
    titled = [n for n in numbers if any(lead <= set(index.passages[n].title_terms) for lead in wanted)]
    mentioning = [
        n for n in numbers if any(lead in index.text(row) for row in index.passages[n].rows for lead in leads)
    ]
    return list(dict.fromkeys(titled + mentioning))
