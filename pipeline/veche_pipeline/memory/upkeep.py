"""What time does to memory: expiry, decay, consolidation and retention. Safe to run in many processes at once."""

import itertools
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path

from asyncpg import Record

from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.erasure.removal import remove
from veche_pipeline.memory.review.decisions import send_to_review
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.log import POLICY, Edit, Log
from veche_pipeline.memory.store.reasons import named
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.enums import short_names
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, MEMORY_STATUS_ACTIVE, MEMORY_STATUS_ARCHIVED, Kind

SQL = statements(Path(__file__).with_suffix(".sql"))
_FOUND_AT_ONCE = 50_000
_PAGE = 500
# Until then a task's own episode can be found as it was written.
_CONSOLIDATE_AFTER = timedelta(days=1)


async def run_upkeep(log: Log, policies: Mapping[str, MemoryPolicy]) -> Counter[str]:
    """Returns how many memories each chore took: expire, fade, delete and consolidate.

    `policies` are by team. The default team's also applies to the memories of any team that is not among them.
    """
    done: Counter[str] = Counter()
    for team in policies:
        while due := await _due(log.pool, log, policies, team):
            for tenant, rows in itertools.groupby(due, key=lambda row: row["tenant"]):
                ids = [row["id"] for row in rows]
                for start in range(0, len(ids), _PAGE):
                    async with log.edit(tenant) as edit:
                        # Asked again under the lock: someone may have confirmed one meanwhile.
                        still_due = await _due(edit.connection, log, policies, team, tenant, ids[start : start + _PAGE])
                        await _do(edit, tenant, still_due)
                    done.update(row["chore"] for row in still_due)
    while groups := await log.pool.fetch(SQL["repeated"], log.clock() - _CONSOLIDATE_AFTER, _PAGE * 4):
        for group in groups:
            async with log.edit(group["tenant"]) as edit:
                done["consolidate"] += await _consolidate(edit, group["tenant"], group["ids"])
    return done


async def waiting_for_review(pool: Pool) -> int:
    return int(await pool.fetchval(SQL["waiting"]))


async def _due(
    database: Pool | Connection,
    log: Log,
    policies: Mapping[str, MemoryPolicy],
    team: str,
    tenant: str = "",
    ids: list[str] | None = None,
) -> list[Record]:
    policy = policies[team]
    kinds = list(short_names(Kind.DESCRIPTOR).items())[1:]
    half_lives = confidence.half_lives(policy)
    retention = {str(kind): days * confidence.DAY_SECONDS for kind, days in policy.retention_days.items()}
    return await database.fetch(
        SQL["due"],
        tenant,
        log.clock(),
        policy.review_below,
        [half_lives.get(number) for number, _ in kinds],
        [retention.get(name) for _, name in kinds],
        policy.task_episode_days * confidence.DAY_SECONDS,
        ids,
        _FOUND_AT_ONCE,
        team,
        [*policies],
    )


async def _do(edit: Edit, tenant: str, due: list[Record]) -> None:
    if episodes := [row["id"] for row in due if row["task_episode"]]:
        await edit.connection.execute(SQL["drop_episodes"], tenant, episodes)
    if old := [row["id"] for row in due if row["chore"] == "delete" and not row["task_episode"]]:
        await remove(edit, tenant, old, reason="Its retention ended.", actor=POLICY)
    kept = {row["id"]: row["chore"] for row in due if row["chore"] != "delete"}
    for entry in await edit.find_all(tenant, kept):
        if kept[entry.memory.id] == "expire":
            edit.record(entry, MEMORY_STATUS_ARCHIVED, "It expired.")
        elif entry.memory.kind == KIND_EPISODE and not entry.memory.facts:
            edit.record(entry, MEMORY_STATUS_ARCHIVED, "It faded.")
        else:
            send_to_review(edit, entry, "It has not been confirmed for a long time.")


async def _consolidate(edit: Edit, tenant: str, ids: list[str]) -> int:
    active = [entry for entry in await edit.find_all(tenant, ids) if entry.memory.status == MEMORY_STATUS_ACTIVE]
    if len(active) < 2:
        return 0
    latest, *repeats = active
    for repeat in repeats:
        latest.memory.standing.repeats += 1 + repeat.memory.standing.repeats
        edit.record(repeat, MEMORY_STATUS_ARCHIVED, "Consolidated into " + named(latest.memory.id) + ".")
    edit.record(latest, MEMORY_STATUS_ACTIVE, f"It stands for {latest.memory.standing.repeats + 1} like episodes.")
    return len(repeats)
