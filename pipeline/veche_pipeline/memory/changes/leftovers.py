"""The rows of an input that was renamed or removed, or whose team was retired.

They stay in force until they are dropped: a rollback may bring the input back, and no facts at all could flip a `not`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from asyncpg import Record

from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.memory.changes import positions
from veche_pipeline.memory.store.log import Edit, Log
from veche_pipeline.memory.store.scopes import input_digest
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_SUPERSEDED, Memory

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
_PAGE = 1000


class Leftover(NamedTuple):
    team: str
    input: str
    rows: int

    def __str__(self) -> str:
        option = "" if self.team == DEFAULT_NAME else f" --name {self.team}"
        return (
            f"Rows in force from the input {self.input}, which the team {self.team} no longer has: {self.rows:,}. "
            "Nothing updates them. Once another input has replaced them, or no rule needs them, "
            f"run `veche team drop-rows {self.input}{option}`."
        )


def memory_inputs(teams: Iterable[Team]) -> set[int]:
    """Their digests."""
    return {
        input_digest(team.served_as, name)
        for team in teams
        for name, config in team.config.inputs.items()
        if config.into == "memory"
    }


async def find_leftovers(pool: Pool, in_force: Iterable[Team]) -> list[Leftover]:
    found = []
    for row in await pool.fetch(SQL["inputs"], memory_inputs(in_force)):
        memory = Memory.FromString(row["body"])
        found.append(Leftover(memory.team or DEFAULT_NAME, memory.row.input, row["rows"]))
    return sorted(found)


async def drop_rows(log: Log, digest: int, *, actor: str) -> int:
    """Ends the facts of every tenant's rows from the input, a page at a time, and returns how many. Safe to repeat."""
    dropped, after = 0, -1
    while page := await log.pool.fetch(positions.SQL["page"], digest, after, positions.EVERY_TENANT, _PAGE):
        dropped += await log.edit_together({row["tenant"] for row in page}, partial(_drop, page, digest, actor))
        after = page[-1]["thread"]
    return dropped


async def _drop(page: list[Record], digest: int, actor: str, edit: Edit) -> int:
    known, dropped = positions.KnownRows(edit, digest), 0
    await known.load([row["thread"] for row in page], [])
    for row in page:
        if version := known.row(row["tenant"], row["thread"]).standing_version:
            edit.retire(version, MEMORY_STATUS_SUPERSEDED, "Its input's rows were dropped.", actor=actor)
            dropped += 1
    return dropped
