"""Fits the evidence check: python -m benchmarks.roles.fit_support CLAIMS.jsonl

A line has a `claim`, its `evidence` and a `label`, which is "supported" or something else. The output belongs in
roles/rubric/entailment.py.
"""

import asyncio
import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.roles.regression import FOLDS, fit_logistic
from veche_pipeline.evidence.entailment import LEAST_OVERLAP
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import closest, compare
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.pairs import CONTRADICTION, ENTAILMENT
from veche_pipeline.models.small.settings import SmallModelSettings

_FALSE_ACCEPTS = 8  # Percent.


async def main(path: Path, records: list[dict[str, str]]) -> None:
    nli = SmallModels(SmallModelSettings(nli=True)).nli
    assert nli
    labels = np.array([record["label"] == "supported" for record in records])
    compared = [compare(x["claim"], closest(x["claim"], [SourceText("", "", x["evidence"])])) for x in records]
    odds = (await nli.judge([(pair.premise, pair.statement) for pair in compared])).tolist()
    features = [pair.features(row) for pair, row in zip(compared, odds, strict=True)]
    rows = np.array([[*found.values(), 1] for found in features])
    possible = np.array(
        [
            pair.overlap >= LEAST_OVERLAP and row[CONTRADICTION] <= 0.5 and not pair.veto(row[ENTAILMENT])
            for pair, row in zip(compared, odds, strict=True)
        ]
    )
    held_out = np.zeros(len(labels))
    for fold in range(FOLDS):
        test = np.arange(len(labels)) % FOLDS == fold
        held_out[test] = rows[test] @ fit_logistic(rows[~test], labels[~test])
    held_out[~possible] = -99
    for percent in range(5, 11):
        accepted = held_out > np.percentile(held_out[~labels], 100 - percent)
        false, true = accepted[~labels].mean(), accepted[labels].mean()
        print(f"Cross-validated on {path.name}: {50 * (true + 1 - false):.1f} balanced at {false:.1%} false accepts")
    weights = fit_logistic(rows, labels)[:-1].round(2)
    scores = np.where(possible, rows[:, :-1] @ weights, -99)
    print("WEIGHTS =", dict(zip(features[0], weights.tolist(), strict=True)))
    print(f"LEAST_SCORE = {np.percentile(scores[~labels], 100 - _FALSE_ACCEPTS):.2f}")


if __name__ == "__main__":
    file = Path(sys.argv[1])
    asyncio.run(main(file, [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]))
