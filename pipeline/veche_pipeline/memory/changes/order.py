"""Which of two changes to a row came first.

A change that is dropped by mistake leaves the row wrong for good, and one that is applied by mistake is put right by
those that follow it. So a change counts as older only on evidence, and otherwise the order of arrival decides.
"""

from typing import NamedTuple

_CLOCK_SKEW_MS = 300_000


class StreamPosition(NamedTuple):
    """All that tells when a change was made. See the table `input_rows`."""

    partition: int | None
    offset: int | None
    sent_ms: int
    emitted_ms: int | None = None
    changed_ms: int | None = None
    log_position: str | None = None
    # It says how the row stood at `changed_ms`, as a snapshot does, and is no entry of the database's log.
    is_state: bool = False

    @property
    def said_ms(self) -> int:
        """Sending a change again does not make this later."""
        return min(self.sent_ms, self.changed_ms or self.sent_ms)


def is_older(new: StreamPosition, last: StreamPosition, now_ms: int) -> bool:
    """The latest change itself is not older, so a replay applies a mapping that has changed since."""
    is_on_partition = new.partition is not None and new.partition == last.partition
    follows = is_on_partition and (new.offset or 0) >= (last.offset or 0)
    # A topic that was made anew starts its offsets again, but not its timestamps.
    if is_on_partition and not follows and new.sent_ms <= last.sent_ms:
        return True
    if _precedes_in_database(new, last):
        return True
    if new.emitted_ms is not None:
        return last.emitted_ms is not None and new.emitted_ms < last.emitted_ms
    return not follows and new.sent_ms < last.sent_ms <= now_ms + _CLOCK_SKEW_MS


def _precedes_in_database(new: StreamPosition, last: StreamPosition) -> bool:
    """A clock can be set back, and a restored database starts its log again, so the two must agree."""
    if new.changed_ms is None or last.changed_ms is None or new.changed_ms > last.changed_ms:
        return False
    if new.log_position and last.log_position and new.log_position != last.log_position:
        return new.log_position < last.log_position
    return new.changed_ms < last.changed_ms


def advanced(last: StreamPosition | None, new: StreamPosition) -> StreamPosition:
    """What to keep once `new` is applied.

    A snapshot's own time and log position are not kept. A transaction that was open during the snapshot can have
    earlier ones, and still be the later change.
    """
    sent_ms = max(new.sent_ms, last.sent_ms) if last and last.partition == new.partition else new.sent_ms
    if not new.is_state and new.changed_ms is not None:
        return StreamPosition(new.partition, new.offset, sent_ms, None, new.changed_ms, new.log_position)
    if last is None:
        return StreamPosition(new.partition, new.offset, sent_ms, new.emitted_ms)
    emitted_ms = new.emitted_ms or last.emitted_ms
    return StreamPosition(new.partition, new.offset, sent_ms, emitted_ms, last.changed_ms, last.log_position)
