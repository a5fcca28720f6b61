"""What a proof may say of the facts that earlier decisions left."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from veche_schemas.v1.rules_pb2 import ProofStep

if TYPE_CHECKING:
    from veche_ontology import Verdict


@dataclass(frozen=True, slots=True, eq=False)
class HiddenMemories(Set[str]):
    """Those above the reader's clearance, and those left by tasks outside the reader's scope. Nothing is copied."""

    above_clearance: Set[str]
    # The scope of the task that left each fact, unless that is the whole tenant's.
    left_in: Mapping[str, str]
    open_scopes: Collection[str]

    def __contains__(self, memory_id: object) -> bool:
        scope = self.left_in.get(memory_id) if isinstance(memory_id, str) else None
        return memory_id in self.above_clearance or (scope is not None and scope not in self.open_scopes)

    def __iter__(self) -> Iterator[str]:
        return (memory_id for memory_id in {*self.above_clearance, *self.left_in} if memory_id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return any(memory_id in self for memory_id in chain(self.above_clearance, self.left_in))


def name_tasks(verdict: Verdict, left_by: Mapping[str, str]) -> None:
    """Adds to each step that shows a remembered fact the id of the task that left it."""
    if any(memory_id in left_by for memory_id in verdict.memory_ids):
        for step in chain.from_iterable(_proofs(verdict)):
            if step.memory_id in left_by:
                step.task_id = left_by[step.memory_id]


def _proofs(verdict: Verdict) -> Iterator[Sequence[ProofStep]]:
    for conclusion in (*verdict.conclusions, *(probed.conclusion for probed in verdict.probed)):
        yield conclusion.refutation
        yield from (answer.proof for answer in conclusion.answers)
    yield from (finding.proof for finding in (*verdict.violations, *verdict.escalations))
