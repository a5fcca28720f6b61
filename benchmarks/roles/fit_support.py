"""Fits the evidence check: python -m benchmarks.roles.fit_support CLAIMS.jsonl...

A line has a `claim`, its `evidence` and a `label`, which is "supported" or something else. Give claims with short
evidence in the first file, whose false accepts set the bar, and whole documents in a second. The output belongs in
evidence/entailment.py.
"""

import asyncio
import sys
from pathlib import Path

import numpy as np

from benchmarks.roles.records import read_lines
from benchmarks.roles.regression import FOLDS, fit_logistic
from veche_pipeline.evidence.entailment import LEAST_OVERLAP
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import compare
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.pairs import CONTRADICTION, ENTAILMENT
from veche_pipeline.models.small.settings import SmallModelSettings

_FALSE_ACCEPTS = 7  # Percent.


async def main(files: dict[str, list[dict[str, str]]]) -> None:
    records = [record for found in files.values() for record in found]
    file_of = np.repeat(list(files), [len(found) for found in files.values()])
    nli = SmallModels(SmallModelSettings(nli=True)).nli
    assert nli
    labels = np.array([record["label"] == "supported" for record in records])
    compared = [compare(x["claim"], [SourceText("", "", x["evidence"])])[1] for x in records]
    odds = (await nli.judge([(pair.premise, pair.statement) for pair in compared])).tolist()
    features = [pair.features(row) for pair, row in zip(compared, odds, strict=True)]
    rows = np.array([[*found.values(), 1] for found in features])
    possible = np.array(
        [
            pair.overlap >= LEAST_OVERLAP
            and row[CONTRADICTION] <= 0.5
            and not (pair.veto(row[ENTAILMENT]) or pair.is_coincidence(row[ENTAILMENT]))
            for pair, row in zip(compared, odds, strict=True)
        ]
    )
    sets_the_bar = ~labels & (file_of == file_of[0])
    held_out = np.full(len(labels), -99.0)
    for fold in range(FOLDS):
        test = np.arange(len(labels)) % FOLDS == fold
        held_out[test & possible] = rows[test & possible] @ fit_logistic(
            rows[~test & possible], labels[~test & possible]
        )
    accepted = held_out > np.percentile(held_out[sets_the_bar], 100 - _FALSE_ACCEPTS)
    for name in files:
        true, false = (accepted[(file_of == name) & (labels == label)].mean() for label in (True, False))
        print(f"Cross-validated on {name}: {true:.1%} true accepts, {false:.1%} false accepts")
    weights = fit_logistic(rows[possible], labels[possible])[:-1].round(2)
    scores = np.where(possible, rows[:, :-1] @ weights, -99)
    print("WEIGHTS =", dict(zip(features[0], weights.tolist(), strict=True)))
    print(f"LEAST_SCORE = {np.percentile(scores[sets_the_bar], 100 - _FALSE_ACCEPTS):.2f}")


if __name__ == "__main__":
    asyncio.run(main({path.name: read_lines(path) for path in map(Path, sys.argv[1:])}))
