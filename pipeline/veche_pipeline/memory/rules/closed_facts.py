"""Memories' triples as one version of a team reads them, with all that follows from them."""

from __future__ import annotations

import asyncio
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.rules.slices import in_slices
from veche_pipeline.memory.store.records import is_remembered
from veche_pipeline.memory.store.scopes import scope_of_decision
from veche_schemas.v1.memory_pb2 import Memory, Sensitivity
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

T = TypeVar("T")

_FEW = 50  # Adding fewer memories than this is quicker one by one.


class ClosedFacts:
    """Changes are only noted as they come. They are applied when the rules next run, many at a time."""

    def __init__(self, team: Team, memories: Iterable[Memory] = ()) -> None:
        self._team: Team = weakref.proxy(team)  # It lasts as long as the team, so it must not keep that alive.
        # These four may be read only inside `run`.
        self.knowledge = team.ontology.knowledge()
        # By clearance, the memories that are above it.
        self.hidden: dict[int, set[str]] = {clearance: set() for clearance in Sensitivity.values()[1:]}
        # For what decisions left: the id of each one's task, and that task's scope unless it is the whole tenant.
        self.left_by: dict[str, str] = {}
        self.left_in: dict[str, str] = {}
        self._lock = asyncio.Lock()
        self._noted: dict[str, Memory | None] = {}
        # Each batch has the ids that go and the memories that come.
        self._batches: deque[tuple[Iterable[str], Sequence[Memory]]] = deque([((), list(memories))])
        self._batches_applied = 0

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def note(self, memory_id: str, memory: Memory | None) -> None:
        self._noted.pop(memory_id, None)
        self._noted[memory_id] = memory

    async def run(self, work: Callable[[], T]) -> T:
        """`work` sees every change that was noted before this call and no later one, however long it has to wait."""
        if self._noted:
            self._batches.append((self._noted, [memory for memory in self._noted.values() if memory is not None]))
            self._noted = {}
        due = self._batches_applied + len(self._batches)

        def caught_up() -> T:
            while self._batches_applied < due:
                self._apply(*self._batches[0])
                self._batches.popleft()
                self._batches_applied += 1
            return work()

        return await in_slices(caught_up, self._lock)

    def _apply(self, going: Iterable[str], coming: Sequence[Memory]) -> None:
        self.knowledge.retract_all(map(self._unlist, going))
        if len(coming) >= _FEW:
            self.knowledge.add_all(self._list(coming))
        else:
            for memory_id, facts in self._list(coming):
                self.knowledge.add(memory_id, facts)

    def _list(self, memories: Iterable[Memory]) -> Iterator[tuple[str, Sequence[Fact]]]:
        for memory in memories:
            if facts := rule_facts(memory, self._team):
                if is_remembered(memory):
                    self.left_by[memory.id] = memory.task_id
                    if scope := scope_of_decision(memory):
                        self.left_in[memory.id] = scope
                for clearance in range(1, memory.sensitivity):
                    self.hidden[clearance].add(memory.id)
                yield memory.id, facts

    def _unlist(self, memory_id: str) -> str:
        for hidden in self.hidden.values():
            hidden.discard(memory_id)
        self.left_by.pop(memory_id, None)
        self.left_in.pop(memory_id, None)
        return memory_id
