"""`veche memory add`."""

import secrets
from collections import Counter
from collections.abc import Sequence

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.files import Read, read_memories
from veche_consumers.cli.memory.prose import is_prose
from veche_consumers.cli.memory.session import Session, TeamName, User, open_session, raise_failure
from veche_consumers.cli.output import AsJson, InputFile, describe, err, out, print_json, progress
from veche_pipeline.memory.store.log import is_open
from veche_pipeline.memory.store.scopes import plain as plain_words
from veche_pipeline.memory.write.batch import refusal
from veche_pipeline.teams.memory_policy import KindName, SourceName
from veche_schemas.errors import CannotStart
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, Retraction
from veche_schemas.v1.memory_pb2 import (
    MEMORY_STATUS_ACTIVE,
    MEMORY_STATUS_DUPLICATE,
    MEMORY_STATUS_RETRACTED,
    Memory,
    Receipt,
)

_SHOWN = 40
_AT_ONCE = 2048


async def add(
    file: InputFile,
    /,
    *,
    tenant: str | None = None,
    user: User = None,
    project: User = None,
    kind: KindName | None = None,
    source: SourceName | None = None,
    team: TeamName = None,
    json: AsJson = False,
) -> int:
    """Propose memories to the write policy, and show what became of each.

    Parameters
    ----------
    file
        JSON Lines (`-` for standard input), CSV, or a text or Markdown file or a folder of them. Adding those again
        brings their memories up to date.
    tenant
        For records that name none.
    user
        For records that name none.
    project
        For records that name none.
    kind
        For records that name none. For text files it is `fact`.
    source
        For records that name none. For text files it is `operator`.
    """
    given = {"tenant": tenant, "user": user, "project": project, "kind": kind, "source": source}
    if is_prose(file) and not tenant:
        raise CannotStart("Text files do not say whose they are. Add --tenant.")
    records = read_memories(file, {name: value for name, value in given.items() if value})
    place = file.resolve().as_uri()
    async with open_session(team) as session:
        scope = Memory(tenant=tenant or "", user=user or "", project=project or "")
        earlier = await _from_these_files(session, place, scope) if is_prose(file) else {}
        _reuse_ids(records, earlier)
        # Old passages go first, or a passage that moved to another file would count as a repeat of one of them.
        gone = [] if any(record.error for record in records) else list(filter(is_open, earlier.values()))
        await _retire(session, gone)
        receipts = await _write(session, records, as_json=json)
    if not json:
        _draw(receipts, len(gone))
    return int(any(receipt.HasField("error") for receipt in receipts))


async def _write(session: Session, records: Sequence[Read], *, as_json: bool) -> list[Receipt]:
    receipts = []
    sent_at = session.runtime.clock()
    with progress("Adding", len(records)) as advance:
        for start in range(0, len(records), _AT_ONCE):
            page = records[start : start + _AT_ONCE]
            readable = [_as_sent(record.memory) for record in page if not record.error]
            written = iter(await session.memories.add(readable, team=session.team, sent_at=sent_at, progress=advance))
            for record in page:
                receipt = (
                    refusal(record.memory.id, describe(record.error), record.error) if record.error else next(written)
                )
                if receipt.HasField("error"):
                    receipt.error.line = record.line
                if as_json:
                    print_json(receipt)
                receipts.append(receipt)
    return receipts


def _as_sent(memory: Memory) -> Memory:
    memory.id = memory.id or secrets.token_hex(6)
    memory.ClearField("task_id")
    return memory


async def _from_these_files(session: Session, place: str, scope: Memory) -> dict[tuple[str, str], Memory]:
    """What an earlier run took from under this URI, by file and words.

    Beside the open passages it has those that a person retracted or corrected, which the file must not bring back.
    """
    taken = [
        memory
        async for memory in session.memories.history.memories(scope.tenant, user=scope.user)
        if (memory.project, memory.session) == (scope.project, "")
        and (memory.source_ref == place or memory.source_ref.startswith(f"{place}/"))
        and memory.status != MEMORY_STATUS_DUPLICATE
    ]
    corrected = {memory.standing.version_of for memory in taken}
    return {
        (memory.source_ref, plain_words(memory.text)): memory
        for memory in sorted(taken, key=is_open)
        if not memory.standing.version_of
        and (is_open(memory) or memory.status == MEMORY_STATUS_RETRACTED or memory.id in corrected)
    }


def _reuse_ids(records: Sequence[Read], earlier: dict[tuple[str, str], Memory]) -> None:
    """Takes the passages that are unchanged out of `earlier`, so that sending them again has no effect."""
    for memory in (record.memory for record in records):
        name = memory.source_ref, plain_words(memory.text)
        before = earlier.get(name)
        if before and (before.text, before.kind, before.source) == (memory.text, memory.kind, memory.source):
            memory.id = earlier.pop(name).id


async def _retire(session: Session, passages: Sequence[Memory]) -> None:
    for memory in passages:
        command = MemoryCommand(tenant=memory.tenant, retract=Retraction(id=memory.id, outdated=True))
        raise_failure(await session.execute(command, by=None, why="Its file no longer says this."))


def _draw(receipts: Sequence[Receipt], outdated: int) -> None:
    """Of a long run, only what needs a look, errors first."""
    shown = list(receipts)
    if len(shown) > _SHOWN:
        shown = sorted((r for r in shown if r.status != MEMORY_STATUS_ACTIVE), key=lambda r: not r.HasField("error"))
    if shown:
        out.print(display.receipts_table(shown[:_SHOWN]))
    if len(shown) > _SHOWN:
        err.print(f"… and {len(shown) - _SHOWN:,} more that are not active. --json lists every one.", style="dim")
    counts = Counter(map(display.status_name, receipts))
    summary = ": ".join(filter(None, [display.count(len(receipts), "record"), display.tally(counts)]))
    out.print(summary + (f". Retired {display.count(outdated, 'old passage')}." if outdated else "."), style="bold")
    if counts["pending"]:
        err.print("`veche memory review` shows what waits.", style="dim")
