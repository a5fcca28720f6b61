"""Measures the recall of selection on labelled conversations, and fits the weights of its ranking.

Each line of the file has `user`, `memories`, and `questions` with `question` and the `gold` ids of its evidence.
"""

import argparse
import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.memory.store import TEAM, new_store
from benchmarks.roles.regression import fit_choice
from veche_pipeline.core.clock import system_clock
from veche_pipeline.memory.parts import MemoryParts
from veche_pipeline.memory.selection.candidates import Candidates, Mask, Numbers, Permission
from veche_pipeline.memory.selection.features import NAMES, Features
from veche_pipeline.memory.selection.question import Question
from veche_pipeline.memory.selection.ranking import WEIGHTS_FILE
from veche_pipeline.memory.selection.selector import SelectionRequest
from veche_pipeline.memory.store.heads import read_heads
from veche_pipeline.models.small.models import SmallModels
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.task_pb2 import Task

TOP = 10
# Features are scaled to this spread, which sets how hard the ridge penalty bites.
_SPREAD = 0.25


@dataclass(frozen=True)
class Case:
    task: Task
    gold: set[str]


@dataclass(frozen=True)
class Example:
    case: Case
    rows: Numbers
    right: Mask

    def recall(self, scores: Numbers) -> float:
        return int(self.right[np.argsort(-scores)[:TOP]].sum()) / len(self.case.gold)


async def load(parts: MemoryParts, path: Path, tenant: str, *, bare: bool) -> list[Case]:
    """With `bare`, the memories lose their thread and their author."""
    cases = []
    for talk in map(json.loads, await asyncio.to_thread(lambda: path.read_bytes().splitlines())):
        changes = {"tenant": tenant} | ({"thread": "", "author": ""} if bare else {})
        await parts.writer.add(
            [from_dict(m | changes, Memory) for m in talk["memories"]], team=TEAM, sent_at=system_clock()
        )
        task = {"tenant": tenant, "user": talk["user"]}
        cases += [Case(Task(**task, question=asked["question"]), set(asked["gold"])) for asked in talk["questions"]]
    return cases


async def candidates_of(parts: MemoryParts, task: Task, *, limit: int) -> tuple[Question, Candidates]:
    (head,) = await read_heads(parts.log.pool, [task])
    policy = TEAM.config.memory
    permission = Permission(policy.highest_sensitivity, None, system_clock().timestamp())
    found = await parts.views.selector.candidates(SelectionRequest(task, head, {}, permission, policy, limit, None))
    assert found, f"{task.user} has no memories"
    return found


async def recall_of_selection(parts: MemoryParts, cases: Sequence[Case]) -> float:
    selections = [await parts.reader.select(case.task, team=TEAM, limit=TOP) for case in cases]
    found = [{memory.id for memory in selection.memories} for selection in selections]
    return 100 * float(np.mean([len(case.gold & ids) / len(case.gold) for case, ids in zip(cases, found, strict=True)]))


async def recall_of_plain_fusion(parts: MemoryParts, cases: Sequence[Case]) -> float:
    """The mean of cosine and BM25, each scaled to its best, over all of the user's memories."""
    recalls = []
    for case in cases:
        question, candidates = await candidates_of(parts, case.task, limit=1000)
        holding = (candidates.matches > 0).sum(axis=1)
        lexical = np.log(1 + (len(candidates.memories) - holding + 0.5) / (holding + 0.5)) @ candidates.matches
        dense = candidates.vectors @ question.vector
        best = np.argsort(-(dense / dense.max() + lexical / max(lexical.max(), 1e-9)))[:TOP]
        recalls.append(len(case.gold & {candidates.memories[at].id for at in best}) / len(case.gold))
    return 100 * float(np.mean(recalls))


async def example_of(parts: MemoryParts, case: Case) -> Example:
    found = await candidates_of(parts, case.task, limit=TOP)
    held, features = found[1].memories, Features(*found)
    return Example(case, features.matrix().T, np.array([memory.id in case.gold for memory in held]))


def fitted(groups: Sequence[tuple[Numbers, Mask]]) -> Numbers:
    scale = np.concatenate([rows for rows, _ in groups]).std(axis=0) / _SPREAD + 1e-9
    return np.asarray(fit_choice([(rows / scale, right) for rows, right in groups]) / scale)


def fit(examples: Sequence[Example]) -> dict[str, float]:
    """Prints the recall on each user under weights that were fitted without that user."""
    others = {
        user: fitted([(e.rows, e.right) for e in examples if e.case.task.user != user])
        for user in {example.case.task.user for example in examples}
    }
    recalls = [example.recall(example.rows @ others[example.case.task.user]) for example in examples]
    print(f"cross-validated: {100 * np.mean(recalls):.1f}")
    weights = fitted([(example.rows, example.right) for example in examples])
    return dict(zip(NAMES, np.round(weights, 3).tolist(), strict=True))


async def main(path: Path, *, refit: bool) -> None:
    async with SmallModels() as models, new_store(models) as parts:
        cases = await load(parts, path, "whole", bare=False)
        if refit:
            weights = fit([await example_of(parts, case) for case in cases])
            WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
            return
        bare = await load(parts, path, "bare", bare=True)
        print(f"recall@{TOP} over {len(cases)} questions")
        print(f"no thread or author, plain fusion: {await recall_of_plain_fusion(parts, bare):.1f}")
        print(f"no thread or author: {await recall_of_selection(parts, bare):.1f}")
        print(f"with both: {await recall_of_selection(parts, cases):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("--fit", action="store_true", help="rewrite the weights in the package")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.conversations, refit=arguments.fit))
