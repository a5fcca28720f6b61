"""Fits the extractive engine's weights: python -m benchmarks.roles.fit_ranking QUESTIONS.jsonl

A line has a `question`, `documents` (id, title, text) and `gold` (ref, sentence), as HotpotQA does. Each question is
also used without its titles, since memories and many documents have none.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.roles.records import read_lines
from benchmarks.roles.regression import FOLDS, fit_choice, fit_logistic
from veche_pipeline.engines.extractive import first_pass
from veche_pipeline.engines.extractive.chains import Chains
from veche_pipeline.engines.extractive.index import Array, TermIndex
from veche_pipeline.engines.extractive.weights import WEIGHTS_FILE, Features, Weights
from veche_pipeline.evidence.sources import SourceText


class Example:
    def __init__(self, record: dict[str, Any], *, titled: bool) -> None:
        self.titled = titled
        sources = [SourceText(given["id"], given["title"] * titled, given["text"]) for given in record["documents"]]
        self.index = TermIndex(record["question"], sources)
        self.matches = np.array(
            [
                [source.ref == gold["ref"] and _same(source.sentences[at], gold["sentence"]) for gold in record["gold"]]
                for source, at in self.index.places
            ]
        )
        self.is_gold = self.matches.any(axis=1)
        self.needed = self.index.best_by_passage(self.is_gold) > 0

    def chains(self, weights: Weights) -> Chains:
        return Chains(self.index, first_pass.first_scores(self.index, weights), ())

    def recall(self, scores: Array) -> float:
        return float(self.matches[np.argsort(-scores, kind="stable")[:5]].any(axis=0).mean())


def fit(examples: Sequence[Example]) -> Weights:
    weights = {
        "passage": _logistic([(first_pass.passage_features(x.index), slice(None), x.needed) for x in examples]),
        "sentence": _logistic(
            [(first_pass.sentence_features(x.index), x.needed[x.index.passage_of], x.is_gold) for x in examples]
        ),
    }
    linked = [(x, x.chains(weights)) for x in examples if len(x.needed) > 1]
    pairs = []
    for x, chains in linked:
        once = np.triu_indices(len(chains.chosen), 1)
        features = {name: (values + values.T)[once] for name, values in chains.pair_features().items()}
        pairs.append((features, np.outer(x.needed[chains.chosen], x.needed[chains.chosen])[once]))
    weights["pair"] = _choice(pairs)
    weights["linked sentence"] = _logistic(
        [(c.sentence_features(c.pairs(weights)), x.needed[c.chosen][c.owner], x.is_gold[c.rows]) for x, c in linked]
    )
    return weights


def _choice(groups: Sequence[tuple[Features, Any]]) -> dict[str, float]:
    return _named(groups[0][0], fit_choice([(_table(features), right) for features, right in groups]))


def _logistic(groups: Sequence[tuple[Features, Any, Any]]) -> dict[str, float]:
    rows = np.concatenate([_table(features)[used] for features, used, _ in groups])
    return _named(groups[0][0], fit_logistic(rows, np.concatenate([labels[used] for _, used, labels in groups])))


def _table(features: Features) -> Array:
    return np.stack(list(features.values()), axis=-1)


def _named(features: Features, weights: Array) -> dict[str, float]:
    return dict(zip(features, weights.round(2).tolist(), strict=True))


def _same(ours: str, gold: str) -> bool:
    shorter, longer = sorted(("".join(ours.split()), "".join(gold.split())), key=len)
    return shorter in longer and 2 * len(shorter) >= len(longer)


def main(path: Path) -> None:
    records = read_lines(path)
    examples = [Example(record, titled=titled) for record in records for titled in (True, False)]
    recalls: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
    for fold in range(FOLDS):
        weights = fit([x for n, x in enumerate(examples) if n // 2 % FOLDS != fold])
        for x in (x for n, x in enumerate(examples) if n // 2 % FOLDS == fold):
            first = first_pass.first_scores(x.index, weights)
            followed = x.chains(weights).scores(weights) if len(x.needed) > 1 else first
            recalls[x.titled].append((x.recall(first), x.recall(followed)))
    for titled, found in recalls.items():
        one_pass, follow_up = 100 * np.mean(found, axis=0)
        print(f"Cross-validated recall at 5, titles {titled}: one pass {one_pass:.1f}, follow-up {follow_up:.1f}")
    WEIGHTS_FILE.write_text(json.dumps(fit(examples), indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
