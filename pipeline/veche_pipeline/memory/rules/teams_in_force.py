"""The teams that share memory, for the writes that must answer to more than one of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.store.records import writing_team
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_pb2 import Memory

if TYPE_CHECKING:
    from veche_pipeline.ledger.team_versions import TeamVersions
    from veche_pipeline.teams.team import Team


class TeamsInForce:
    """Call `refresh` before an edit. The rest needs no connection, which an edit must not wait for."""

    def __init__(self, versions: TeamVersions | None = None) -> None:
        """Without `versions`, there is only the team that each call brings."""
        self._versions = versions
        self.by_name: Mapping[str, Team] = {}

    async def refresh(self) -> None:
        if self._versions:
            self.by_name = await self._versions.active()

    async def named(self, name: str, *, otherwise: Team) -> Team:
        """`otherwise` is for an empty name, and for its own. Raises Invalid if there is no such team."""
        if name in ("", otherwise.served_as):
            return otherwise
        if self._versions is None:
            raise Invalid("names no team", field="team")
        return await self._versions.current(name)

    def writer_of(self, memory: Memory, *, otherwise: Team) -> Team:
        """The team whose policy governs a stored memory. `otherwise` stands in for its own name and a retired one."""
        name = writing_team(memory)
        return otherwise if name == otherwise.served_as else self.by_name.get(name, otherwise)

    def other_readers(self, memory: Memory, team: Team) -> list[Team]:
        """The teams beside this one whose rules read some of the memory's triples."""
        others = (each for name, each in self.by_name.items() if name != team.served_as)
        return [each for each in others if memory.facts and rule_facts(memory, each)]
