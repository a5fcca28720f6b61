"""Fits when the reader's answer is given: python -m benchmarks.roles.fit_reading QUESTIONS.jsonl

A line has a `question`, `documents` (id, title, text) and `answers`, which is empty when the documents do not say, as
in SQuAD 2.0. The questions of office_questions.yaml are used as well. The output belongs in
engines/extractive/short_answers.py. The present weights choose among the reader's answers, so a second run with the
new ones can differ a little.
"""

import asyncio
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.roles.records import read_lines
from benchmarks.roles.regression import FOLDS, fit_logistic
from veche_pipeline.engines.extractive.answering import answer
from veche_pipeline.engines.extractive.extent import to_read
from veche_pipeline.engines.extractive.index import TermIndex
from veche_pipeline.engines.extractive.question_kinds import for_the_reader
from veche_pipeline.engines.extractive.search import nearest, search
from veche_pipeline.engines.extractive.short_answers import WEIGHTS, JudgedAnswer, Reading
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.v1.envelope_pb2 import Assignment
from veche_schemas.v1.memory_pb2 import Memory

_REFUSED = 76  # Percent of the file's unanswerable questions that reach the reader.


@dataclass(frozen=True)
class Question:
    collection: str
    text: str
    sources: list[SourceText]
    answers: list[str]

    def is_answered_by(self, *sentences: str) -> bool:
        return any(right in sentence for right in self.answers for sentence in sentences)


def from_file(path: Path) -> Iterator[Question]:
    for record in read_lines(path):
        sources = [SourceText(given["id"], given["title"], given["text"]) for given in record["documents"]]
        yield Question(path.name, record["question"], sources, record["answers"])


def office_questions() -> Iterator[Question]:
    def source(given: Any, memory: Memory | None) -> SourceText:
        fields = {"text": given} if isinstance(given, str) else given
        return SourceText(fields["text"], fields.get("title") or fields.get("author", ""), fields["text"], 0, memory)

    path = Path(__file__).with_name("office_questions.yaml")
    for group in yaml.safe_load(path.read_bytes()):
        sources = [source(given, None) for given in group.get("documents", [])]
        sources += [source(given, Memory()) for given in group.get("memories", [])]
        for text, right in group["questions"].items():
            yield Question(path.name, text, sources, [right] if right else [])


async def read(question: Question, models: SmallModels) -> tuple[JudgedAnswer, bool] | None:
    """The reader's best answer, and whether it is in the right sentence. None when the reader would not be asked."""
    assert models.reader
    index, asked = TermIndex(question.text, question.sources), for_the_reader(question.text)
    if not (asked and (rows := await search(index, question.sources, models.reranker))):
        return None
    related = [row for row in await nearest(index, question.sources) if index.titled_coverage[row]]
    best = await Reading(asked, index, models.reader, models.reranker).best(to_read(index, rows, related))
    return best and (best, question.is_answered_by(index.text(best.answer.row)))


async def fit(questions: list[Question], models: SmallModels) -> None:
    examples = [(question, *found) for question in questions if (found := await read(question, models))]
    rows = np.array([[*judged.features.values(), 1] for _, judged, _ in examples])
    labels = np.array([right for *_, right in examples])
    collections = np.array([question.collection for question, *_ in examples])
    unanswerable = np.array([not question.answers for question, *_ in examples])
    sets_the_bar = unanswerable & (collections == collections[0])
    held_out = np.zeros(len(labels))
    for fold in range(FOLDS):
        test = np.arange(len(labels)) % FOLDS == fold
        held_out[test] = rows[test] @ fit_logistic(rows[~test], labels[~test])
    given = held_out > np.percentile(held_out[sets_the_bar], _REFUSED)
    for name in dict.fromkeys(collections):
        kept, refused = given[labels & (collections == name)], ~given[unanswerable & (collections == name)]
        print(f"Cross-validated on {name}: keeps {kept.mean():.1%} of right answers, refuses {refused.mean():.1%}")
    weights = fit_logistic(rows, labels)[:-1].round(2)
    print("WEIGHTS =", dict(zip(WEIGHTS, weights.tolist(), strict=True)))
    print(f"LEAST_SCORE = {np.percentile(rows[sets_the_bar, :-1] @ weights, _REFUSED):.2f}")


async def score(questions: list[Question], models: SmallModels) -> None:
    """The whole engine, with the weights that it has now."""
    outcomes: dict[tuple[str, bool], list[bool]] = {}
    for question in questions:
        found = await answer(Assignment(question=question.text), question.sources, models)
        right = question.is_answered_by(*map(found.index.text, found.rows)) if question.answers else not found.rows
        outcomes.setdefault((question.collection, bool(question.answers)), []).append(right)
    for (name, answerable), rights in outcomes.items():
        print(f"{name}: {'quotes the answer to' if answerable else 'abstains on'} {sum(rights)} of {len(rights)}")


async def main(path: Path) -> None:
    questions = [*from_file(path), *office_questions()]
    async with SmallModels(SmallModelSettings(reader=True, reranker=True)) as models:
        await fit(questions, models)
        await score(questions, models)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
