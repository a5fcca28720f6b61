"""Which projects and sessions a key for one user reaches.

A memory of a project or a session that names no user is shared by everyone who works there. Naming the project or the
session must not be enough to read it. A key reaches a project that it was granted, and a session that it was granted
or in which only its own user has had tasks.
"""

from collections.abc import Collection
from dataclasses import replace

from veche_pipeline.access.sql import SQL
from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.store.history import stored_memories
from veche_pipeline.memory.store.scopes import scope_of
from veche_schemas.v1.memory_pb2 import Memory


async def visible_memories(pool: Pool, caller: Caller, ids: Collection[str]) -> dict[str, Memory]:
    """Those of these memories that exist and that the caller may read, by id."""
    stored = await stored_memories(pool, caller.tenant, ids)
    caller = await _with_own_sessions(pool, caller, {memory.session for memory in stored.values() if not memory.user})
    return {id_: memory for id_, memory in stored.items() if caller.sees(memory)}


async def check_scope(pool: Pool, caller: Caller, project: str, session: str, *, within: str = "") -> None:
    """Raises Forbidden if this scope would open shared memories that the caller does not reach.

    A project or a session that has none may be named freely, since it opens only the user's own. The request is
    refused and not narrowed, because a verdict reached without a project's constraints would be wrong.
    """
    if not caller.user or not (project or session):
        return
    check_name(session, f"{within}session")
    caller = await _with_own_sessions(pool, caller, {session})
    # A task can make its session the user's own, which would open that session in every project of the key's.
    scopes = {(project, ""), *((each, session) for each in ("", project, *caller.projects))}
    closed = {
        scope_of(Memory(tenant=caller.tenant, project=scope[0], session=scope[1])): scope
        for scope in scopes
        if not caller.reaches(*scope)
    }
    if closed and (found := await pool.fetchval(SQL["scope_in_use"], [*closed])):
        kind = "session" if caller.reaches(closed[found][0], "") else "project"
        raise Forbidden(
            f"This {kind} is shared, and this key was not granted it. See `veche key create --{kind}`.",
            field=within + kind,
        )


async def _with_own_sessions(pool: Pool, caller: Caller, sessions: set[str]) -> Caller:
    if not caller.user or not (unknown := sessions - caller.sessions - {""}):
        return caller
    rows = await pool.fetch(SQL["own_sessions"], caller.tenant, [*unknown], caller.user)
    return replace(caller, sessions=caller.sessions | {row["session"] for row in rows})
