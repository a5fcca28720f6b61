"""Fits when a later memory answers a question too: python -m benchmarks.roles.fit_updates [--test]

The weights belong in engines/timeline/updates.py. With --test, it runs the testing part of changing_facts.yaml as whole
tasks under the present weights, and counts those whose first claim is the right one.
"""

import argparse
import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from benchmarks.roles.regression import FOLDS, fit_logistic
from tests.pipeline.roles.bench import words_only_bench
from veche_pipeline.engines.timeline.statements import statements_of
from veche_pipeline.engines.timeline.updates import WEIGHTS, features_of
from veche_pipeline.engines.timeline.wording import Pair, possible_pairs
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.text import is_english
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_pb2 import Memory

CASES = yaml.safe_load(Path(__file__).with_name("changing_facts.yaml").read_text(encoding="utf-8"))


def records(*texts: str) -> list[dict[str, str]]:
    days = ("2025-02-10T09:00:00Z", "2025-09-20T09:00:00Z")
    return [{"kind": "fact", "text": text, "observed_at": day} for text, day in zip(texts, days, strict=True)]


async def fit(models: SmallModels) -> None:
    """On the pairs that words leave open."""
    assert models.reader
    rows, right = [], []
    for kind, cases in CASES["fitting"].items():
        for earlier, later, question, _ in cases:
            memories = [from_dict(record, Memory) for record in records(earlier, later)]
            pair = Pair(question, *statements_of(SourceText("", "", each.text, memory=each) for each in memories))
            is_possible = possible_pairs(question, pair.known, [pair.other])
            is_open = is_english(question) and is_english(earlier) and is_possible and not pair.has_same_frame
            if is_open and (features := await features_of(pair, models.reader, models.nli)):
                rows.append([features[name] for name in WEIGHTS])
                right.append(kind == "updates")
    table, labels, folds = np.array(rows, float), np.array(right), np.arange(len(rows)) % FOLDS
    scores = np.zeros(len(rows))
    for fold in range(FOLDS):
        scores[folds == fold] = table[folds == fold] @ fit_logistic(table[folds != fold], labels[folds != fold])
    print(f"cross-validated: {(scores[labels] > 0).sum()} of {labels.sum()} updates found")
    print(f"{(scores[~labels] > 0).sum()} of {(~labels).sum()} others mistaken for one")
    print(dict(zip(WEIGHTS, fit_logistic(table, labels).round(2).tolist(), strict=True)))


async def run_tasks(models: SmallModels, part: str) -> None:
    with tempfile.TemporaryDirectory(prefix="veche-updates-") as folder:
        async with words_only_bench(data=Path(folder)) as words_only:
            for name, bench in (("small models", replace(words_only, models=models)), ("words only", words_only)):
                for kind, cases in CASES[part].items():
                    right = short = 0
                    for earlier, later, question, word in cases:
                        result = (await bench.run(question, memories=records(earlier, later))).result
                        right += (leads := bool(result.claims) and word in result.claims[0].text)
                        short += word in result.short_answer
                        if not leads:
                            print(f"  {question} {result.answer!r}")
                    print(f"{name}, {kind}: {right} of {len(cases)} lead rightly, {short} with the short answer")


async def main(*, test: bool) -> None:
    async with SmallModels() as models:
        await (run_tasks(models, "testing") if test else fit(models))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true")
    asyncio.run(main(test=parser.parse_args().test))
