"""How far each row of an input has come: its position in the stream, and its latest version."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from asyncpg import Record

from veche_pipeline.database.pool import Connection, statements
from veche_pipeline.memory.changes.order import StreamPosition, advanced, is_older
from veche_pipeline.memory.store.log import Edit, Entry
from veche_pipeline.memory.store.scopes import short_digest
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE

SQL = statements(Path(__file__).with_suffix(".sql"))
EVERY_TENANT = ""


@dataclass(slots=True, eq=False)
class RowState:
    tenant: str
    thread: int
    key: int | None = None
    position: StreamPosition | None = None
    # The number of its latest version, and that version unless it was erased.
    versions: int = 0
    latest: Entry | None = None

    @property
    def standing_version(self) -> Entry | None:
        """The latest version, if it is in force or would come back once what overruled it is retracted."""
        if self.latest is None:
            return None
        memory = self.latest.memory
        return self.latest if memory.status == MEMORY_STATUS_ACTIVE or memory.standing.superseded_by else None


class KnownRows:
    """The rows that one edit concerns. It holds only those of the tenants that the edit has locked."""

    def __init__(self, edit: Edit, input_digest: int) -> None:
        self._edit = edit
        self._input = input_digest
        self._now_ms = edit.stamp.ToMilliseconds()
        self._by_thread: dict[int, RowState] = {}
        self._by_key: dict[int | None, list[RowState]] = defaultdict(list)
        self._truncations: dict[str, list[StreamPosition]] = {}
        self._moved: dict[RowState, StreamPosition] = {}

    async def load(self, threads: Collection[int], keys: Collection[int]) -> None:
        edit = self._edit
        marks = {_truncation_thread(tenant): tenant for tenant in (EVERY_TENANT, *edit.revisions)}
        await edit.connection.execute(SQL["share_input"], self._input)
        truncated = {}
        for row in await edit.connection.fetch(SQL["rows"], self._input, [*threads, *marks], keys):
            if row["thread"] in marks:
                truncated[row["tenant"]] = _position(row)
            elif row["tenant"] in edit.revisions:
                latest = edit.adopt(row) if row["body"] else None
                state = RowState(row["tenant"], row["thread"], row["key"], _position(row), row["position"] or 0, latest)
                self._by_thread[state.thread] = state
                self._by_key[state.key].append(state)
        for tenant in edit.revisions:
            self._truncations[tenant] = [truncated[name] for name in (EVERY_TENANT, tenant) if name in truncated]

    def row(self, tenant: str, thread: int) -> RowState:
        if (state := self._by_thread.get(thread)) is None:
            state = self._by_thread[thread] = RowState(tenant, thread)
        return state

    def with_key(self, key: int | None) -> list[RowState]:
        return [state for state in self._by_key.get(key, ()) if state.key == key] if key else []

    def forget_key(self, state: RowState) -> None:
        if state.key and state.position:
            state.key, self._moved[state] = None, state.position

    def is_older(self, state: RowState, position: StreamPosition) -> bool:
        """Whether a change is older than the row, or than a truncation."""
        for last in (state.position, *self._truncations[state.tenant]):
            if last and is_older(position, last, self._now_ms):
                return True
        return False

    def advance(self, state: RowState, position: StreamPosition, key: int | None = None) -> bool:
        """Moves the row on to a change, unless that is older."""
        if self.is_older(state, position):
            return False
        if key and key != state.key:
            state.key = key
            self._by_key[key].append(state)
        if (reached := advanced(state.position, position)) != state.position or key:
            self._moved[state] = state.position = reached
        return True

    async def save(self) -> None:
        await _save(self._edit.connection, self._input, self._moved.items())


async def note_truncation(
    connection: Connection, input_digest: int, tenant: str, at: StreamPosition, now_ms: int
) -> None:
    """Once it commits, no batch applies a change from before it. Other partitions may still hold such changes."""
    state = RowState(tenant, _truncation_thread(tenant))
    await connection.execute(SQL["lock_input"], input_digest)
    row = await connection.fetchrow(SQL["rows"], input_digest, [state.thread], [])
    last = _position(row) if row else None
    if not (last and is_older(at, last, now_ms)):
        await _save(connection, input_digest, [(state, advanced(last, at))])


async def _save(connection: Connection, input_digest: int, rows: Iterable[tuple[RowState, StreamPosition]]) -> None:
    if values := [(state.thread, state.key, *position[:6], state.tenant) for state, position in rows]:
        await connection.execute(SQL["save"], input_digest, *zip(*values, strict=True))


def _truncation_thread(tenant: str) -> int:
    """Negative, unlike that of any row."""
    return -1 - short_digest(tenant)


def _position(row: Record) -> StreamPosition:
    return StreamPosition(
        row["partition"], row["kafka_offset"], row["sent_ms"], row["emitted_ms"], row["changed_ms"], row["log_position"]
    )
