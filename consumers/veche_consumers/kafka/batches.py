"""How a consumer hands its messages over: one by one, or all that may start together."""

from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from aiokafka import ConsumerRecord

# Started in each lane's order, which is that of the partitions. The message is settled when it returns.
Handler = Callable[[ConsumerRecord], Coroutine[Any, Any, None]]
LaneOf = Callable[[ConsumerRecord], Hashable]
# It hears the positions, within the batch, of the messages that are done with.
Settle = Callable[[Iterable[int]], None]


async def one_lane(records: Sequence[ConsumerRecord]) -> Sequence[Hashable]:
    return [None] * len(records)


class Handling(NamedTuple):
    handle: Callable[[Sequence[ConsumerRecord], Settle], Coroutine[Any, Any, None]]
    # A batch is one message, or all that may start. In turn, it also waits until the batch before it has returned.
    batches: Literal["of one", "at once", "in turn"]
    lanes_of: Callable[[Sequence[ConsumerRecord]], Awaitable[Sequence[Hashable]]] = one_lane


def one_by_one(handler: Handler, lane_of: LaneOf) -> Handling:
    async def handle(records: Sequence[ConsumerRecord], settle: Settle) -> None:
        await handler(records[0])
        settle((0,))

    async def lanes_of(records: Sequence[ConsumerRecord]) -> Sequence[Hashable]:
        return [*map(lane_of, records)]

    return Handling(handle, "of one", lanes_of)
