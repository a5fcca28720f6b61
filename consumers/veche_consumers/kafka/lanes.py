"""The messages that a consumer has fetched, in lanes that take turns, so that one sender's flood passes no other's."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

from aiokafka import ConsumerRecord

from veche_pipeline.core.weights import weight_of

# Intake is bound by the processor. This many share their round trips well.
TASKS_IN_A_LANE = 64
# Each time that a task waits, all others in hand get the processor. So lanes that have had company of late take less.
_TASKS_IN_COMPANY = 16
_COMPANY_SECONDS = 10

# For each message that may be in hand, so many bytes of further ones are read ahead.
_READ_AHEAD_BYTES = 128 * 1024
# What Python needs for a record, beside its value.
_RECORD_BYTES = 1024


@dataclass(slots=True)
class _Lane:
    queue: deque[ConsumerRecord] = field(default_factory=deque)
    in_hand: int = 0


class Lanes:
    """Each lane starts its messages in the order in which they were added."""

    def __init__(
        self, *, most: int, most_in_a_lane: int, ahead: int | None = None, seconds: Callable[[], float] = time.monotonic
    ) -> None:
        """Both limit the weight in hand. A lane that has next to nothing may pass `most`, until that is doubled.

        `ahead` stands in for `most` in how far to read ahead, where a batch is far larger than usual.
        """
        self._most_queued_bytes = (ahead or most) * _READ_AHEAD_BYTES
        self.queued = 0
        self._most, self._most_in_a_lane, self._reserve = most, most_in_a_lane, max(1, most // 64)
        self._lanes: dict[Hashable, _Lane] = {}
        self._turns: deque[Hashable] = deque()  # The lanes with a queue.
        self._in_hand = self._queued_bytes = 0
        # Without a limit of their own, lanes hold work that mostly waits, as for a model.
        self._in_company = most if most_in_a_lane == most else min(most_in_a_lane, _TASKS_IN_COMPANY)
        self._seconds, self._company_until = seconds, float("-inf")
        self._latest: Hashable = None

    @property
    def has_room(self) -> bool:
        return self._queued_bytes < self._most_queued_bytes

    def add(self, name: Hashable, record: ConsumerRecord) -> None:
        if name != self._latest:
            if self._latest is not None:
                self._company_until = self._seconds() + _COMPANY_SECONDS
            self._latest = name
        lane = self._lanes.get(name) or self._lanes.setdefault(name, _Lane())
        if not lane.queue:
            self._turns.append(name)
        lane.queue.append(record)
        self.queued += 1
        self._queued_bytes += _RECORD_BYTES + len(record.value or b"")

    def take(self) -> Iterator[tuple[Hashable, ConsumerRecord]]:
        """All that may start now, one from each lane in turn. Each is in hand until it is passed to `done`."""
        passed_over = 0
        in_a_lane = self._in_company if self._seconds() < self._company_until else self._most_in_a_lane
        while passed_over < len(self._turns) and self._in_hand < 2 * self._most:
            lane = self._lanes[name := self._turns[0]]
            self._turns.rotate(-1)
            if lane.in_hand >= (in_a_lane if self._in_hand < self._most else self._reserve):
                passed_over += 1
                continue
            record, passed_over = lane.queue.popleft(), 0
            if not lane.queue:
                self._turns.pop()
            size = len(record.value or b"")
            self.queued -= 1
            self._queued_bytes -= _RECORD_BYTES + size
            lane.in_hand += (weight := weight_of(size))
            self._in_hand += weight
            yield name, record

    def done(self, name: Hashable, record: ConsumerRecord) -> None:
        lane, weight = self._lanes[name], weight_of(len(record.value or b""))
        lane.in_hand -= weight
        self._in_hand -= weight
        if not (lane.in_hand or lane.queue):
            del self._lanes[name]

    def drop_queued(self) -> None:
        self._lanes = {name: _Lane(in_hand=lane.in_hand) for name, lane in self._lanes.items() if lane.in_hand}
        self._turns.clear()
        self.queued = self._queued_bytes = 0
