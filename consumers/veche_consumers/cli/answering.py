"""From a file of tasks to their printed results, whoever answers them."""

import asyncio
import uuid
from collections import Counter, deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path

from veche_consumers.cli.output import err, out, print_json, progress
from veche_consumers.cli.results import draw_result
from veche_schemas.enums import short_name
from veche_schemas.errors import Invalid
from veche_schemas.json_form import from_dict, id_of
from veche_schemas.records import read_objects
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.result_pb2 import STATUS_INVALID, Result
from veche_schemas.v1.task_pb2 import Task

Answer = Callable[[Task], Awaitable[Result]]
# A line of the file, and its task. One that could not be read already has its result.
Entry = tuple[int, Task | Result]
Chain = tuple[str, str, str]


def read_tasks(path: Path) -> list[Entry]:
    return [(line, _task_or_rejection(record)) for line, record in read_objects(path)]


def address_to(team: str, entries: Iterable[Entry]) -> None:
    """Gives the team's name to the tasks that name none. The default team needs none."""
    for _, entry in entries if team not in ("", "default") else ():
        if isinstance(entry, Task):
            entry.team = entry.team or team


async def print_answers(entries: Sequence[Entry], answer: Answer, *, at_once: int, as_json: bool) -> int:
    """Prints one result for each entry, in order, and returns the exit status."""
    statuses: Counter[str] = Counter()
    with progress("Deciding", len(entries)) as advance:
        async with aclosing(in_order(entries, answer, at_once=at_once)) as results:
            async for task, result in results:
                statuses[short_name(result, "status")] += 1
                if as_json:
                    print_json(result)
                else:
                    out.print(draw_result(result, task.question))
                advance(1)
    if len(entries) != 1 and not as_json:
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        err.print(f"{len(entries):,} tasks{counts and ': '}{counts}", style="dim")
    return int(bool(statuses["invalid"] or statuses["failed"]))


async def in_order(
    entries: Iterable[Entry], answer: Answer, *, at_once: int
) -> AsyncGenerator[tuple[Task, Result], None]:
    """Answers many at once, except that a task waits for the one before it of its session, its id or its case."""
    running: deque[tuple[Task, asyncio.Task[Result]]] = deque()
    latest: dict[Chain, asyncio.Task[Result]] = {}
    try:
        for line, entry in entries:
            if len(running) >= at_once:
                yield running[0][0], await running.popleft()[1]
            task = entry if isinstance(entry, Task) else Task()
            chains = [(task.tenant, field, name) for field in ("id", "session") if (name := getattr(task, field))]
            chains += [(task.tenant, "id", task.follows)] * bool(task.follows)
            turn = asyncio.create_task(_answer(line, entry, answer, [latest[key] for key in chains if key in latest]))
            latest.update(dict.fromkeys(chains, turn))
            turn.add_done_callback(partial(_forget, latest, chains))
            running.append((task, turn))
        while running:
            yield running[0][0], await running.popleft()[1]
    finally:
        for _, turn in running:
            turn.cancel()
        await asyncio.gather(*(turn for _, turn in running), return_exceptions=True)


def _forget(latest: dict[Chain, asyncio.Task[Result]], chains: list[Chain], turn: asyncio.Task[Result]) -> None:
    for key in chains:
        if latest.get(key) is turn:
            del latest[key]


async def _answer(line: int, entry: Task | Result, answer: Answer, before: list[asyncio.Task[Result]]) -> Result:
    if before:
        await asyncio.wait(before)
    try:
        result = entry if isinstance(entry, Result) else await answer(entry)
    except Invalid as invalid:
        assert isinstance(entry, Task)
        result = Result(task_id=entry.id, tenant=entry.tenant, status=STATUS_INVALID, error=invalid.error)
    if result.status == STATUS_INVALID:
        result.error.line = line
    return result


def _task_or_rejection(record: dict[str, object] | Error) -> Task | Result:
    if isinstance(record, Error):
        return Result(status=STATUS_INVALID, error=record)
    try:
        task = from_dict(record, Task)
    except Invalid as invalid:
        return Result(task_id=id_of(record), status=STATUS_INVALID, error=invalid.error)
    task.id = task.id or uuid.uuid4().hex
    return task
