"""Settles clashes between rows and the other memories about the same individuals, by the write policy.

Two rows never replace each other. A table passes through such states, as when two people swap desks, and the row
that lost would not be sent again. The rules fail the tasks that such a contradiction concerns, while it lasts.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from veche_pipeline.database.pool import statements
from veche_pipeline.memory.changes.events import RowChange
from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.store.log import Edit, Entry
from veche_pipeline.memory.store.reasons import Why
from veche_pipeline.memory.store.records import has_expired, individuals
from veche_pipeline.memory.store.scopes import can_meet
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.conflicts import ConflictResolver
from veche_schemas.errors import Failure
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, Memory

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))


def refuse_inconsistent(changes: Sequence[RowChange], team: Team) -> None:
    """Gives an error to each row that contradicts itself or the ontology. Rows are tried together, which is quicker."""
    try:
        team.ontology.knowledge().clashes([fact for each in changes if each.memory for fact in each.memory.facts])
    except Failure as failure:
        if len(changes) == 1:
            changes[0].error, changes[0].memory = failure, None
        else:
            for half in (changes[: len(changes) // 2], changes[len(changes) // 2 :]):
                refuse_inconsistent(half, team)


class Rivals:
    """Serves one edit. It reads only what names the rows' subjects, so its cost does not grow with the table."""

    def __init__(self, edit: Edit, team: Team) -> None:
        self._edit = edit
        self._team = team
        self._naming: dict[tuple[str, str], list[Entry]] = defaultdict(list)

    async def load(self, memories: Sequence[Memory]) -> None:
        subjects: dict[str, set[str]] = defaultdict(set)
        for memory in memories:
            subjects[memory.tenant].update([fact.subject for fact in memory.facts])
        for tenant, names in subjects.items():
            for entry in await self._edit.fetch(SQL["naming"], tenant, names):
                for name in individuals(entry.memory.facts):
                    self._naming[tenant, name].append(entry)

    async def enter(self, entry: Entry, why: Why) -> None:
        """A row cannot wait for review. Where a person would have to choose, both stand."""
        edit, memory = self._edit, entry.memory
        if self._naming and (rivals := await self.of(edit, memory, self._team)):
            resolver = ConflictResolver(edit, self, self._team)
            winners = [each for each in rivals if not write_policy.beats(memory, each.memory, edit.now)]
            if not resolver.needs_a_person(memory, [each for each in rivals if each not in winners]):
                return await resolver.enter(entry, why)
        return edit.record(entry, MEMORY_STATUS_ACTIVE, why)

    async def of(self, edit: Edit, memory: Memory, team: Team) -> list[Entry]:
        near = {
            entry.memory.id: entry
            for fact in memory.facts
            for entry in self._naming.get((memory.tenant, fact.subject), ())
            if entry.memory.status == MEMORY_STATUS_ACTIVE
            and can_meet(memory, entry.memory)
            and not has_expired(entry.memory, edit.now)
        }
        if not near or not all(fact.object or fact.HasField("value") for fact in memory.facts):
            return []
        others = {id_: rule_facts(entry.memory, team) for id_, entry in near.items()}
        return [near[id_] for id_ in team.ontology.knowledge().clashes(rule_facts(memory, team), others)]
