"""Whose tasks may start. Each process decides from counts that it renews a few times a second, so limits are soft."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Mapping

from veche_pipeline.ledger.limits import Allowance
from veche_pipeline.ledger.waiting import Load, Need, Queue


class Turns:
    """Tasks with a model and tasks without have `room` each. Free room goes to the tenant that has the least running.

    A tenant below its equal share does not wait for another's tasks to end, until twice the room is in use.
    """

    def __init__(self, room: int) -> None:
        self.allowances: Mapping[str, Allowance] = {}
        self._room = room
        self._loads: defaultdict[Queue, Load] = defaultdict(Load)
        self._running: Counter[Need] = Counter()
        self._tenants: Counter[Need] = Counter()
        self._at_intake: Counter[Queue] = Counter()
        self._uncounted: Counter[Queue] = Counter()

    @property
    def any_blocked(self) -> bool:
        return any(load.blocked for load in self._loads.values())

    @property
    def any_waiting(self) -> bool:
        return any(load.blocked or load.ready for load in self._loads.values())

    async def renew(self, count: Callable[[], Awaitable[dict[Queue, Load]]]) -> None:
        self._uncounted = self._at_intake.copy()
        self._loads = defaultdict(Load, await count())
        self._running, self._tenants = Counter(), Counter()
        for (_, need), load in self._loads.items():
            self._running[need] += load.running
            self._tenants[need] += bool(load.running or load.ready)
        for queue, weight in self._uncounted.items():
            self._add_running(queue, weight)

    def may_start(self, queue: Queue) -> bool:
        """For a task that has just arrived. It does not pass those that wait in its queue."""
        load = self._loads.get(queue)
        return not (load and load.ready) and self._has_room(queue, load.running if load else 0, 0)

    def enter(self, queue: Queue, weight: int) -> None:
        """A task goes to intake without having waited. It counts as running, though the ledger has yet to hear."""
        self._at_intake[queue] += weight
        self._uncounted[queue] += weight
        self._add_running(queue, weight)

    def leave(self, queue: Queue, weight: int) -> None:
        self._at_intake[queue] -= weight
        if not self._at_intake[queue]:
            del self._at_intake[queue]

    def note_waiting(self, queue: Queue, *, blocked: bool) -> bool:
        """Whether it is the first of its kind in that queue."""
        load = self._loads[queue]
        load.blocked += blocked
        load.ready += not blocked
        return (load.blocked if blocked else load.ready) == 1

    def plan(self, most: Callable[[Queue], int], *, most_in_all: int) -> Counter[Queue]:
        """How many to start from each queue, those that need the least first."""
        planned: Counter[Queue] = Counter()
        for need in Need:
            next_up = [
                (load.running, load.first, queue)
                for queue, load in self._loads.items()
                if queue[1] is need and load.ready
            ]
            heapq.heapify(next_up)
            added = 0
            while next_up and added < most_in_all:
                running, first, queue = heapq.heappop(next_up)
                if planned[queue] < min(most(queue), self._loads[queue].ready) and self._has_room(
                    queue, running, added
                ):
                    planned[queue] += 1
                    added += 1
                    heapq.heappush(next_up, (running + 1, first, queue))
        return planned

    def _has_room(self, queue: Queue, running: int, added: int) -> bool:
        tenant, need = queue
        if need is Need.RULES:
            return True
        affordable = allowance.model_tasks if (allowance := self.allowances.get(tenant)) else None
        if need is Need.MODEL and affordable is not None and running >= affordable:
            return False
        in_all = self._running[need] + added
        return in_all < self._room or (in_all < 2 * self._room and running * self._tenants[need] < self._room)

    def _add_running(self, queue: Queue, weight: int) -> None:
        load = self._loads[queue]
        self._tenants[queue[1]] += not (load.running or load.ready)
        self._running[queue[1]] += weight
        load.running += weight
