"""Labelled tasks, and a run of them on a store that is thrown away."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from pydantic import ValidationError

from veche_consumers.cli.answering import in_order, read_tasks
from veche_consumers.cli.memory.files import read_memories
from veche_consumers.cli.output import describe, progress
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime, open_runtime
from veche_consumers.settings import DEFAULT_TEAM, Settings, read
from veche_pipeline.engines.llm.replies import explain
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.teams.labels import Label, Marks
from veche_pipeline.teams.team import BUNDLED, Team, load_team, team_folder
from veche_schemas.errors import CannotStart
from veche_schemas.records import read_objects
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task

TasksFile = Annotated[Path | None, Parameter(help="A file of tasks. By default, the team's tasks.jsonl.")]
TeamName = Annotated[str | None, Parameter(help="A team's folder or a bundled name.")]
LabelsFile = Annotated[
    Path | None, Parameter(help="What each task should give. By default, labels.jsonl beside the tasks.")
]
MemoriesFile = Annotated[
    Path | None, Parameter(help="Memories to start from. By default, memories.jsonl beside the tasks, if it is there.")
]

_AT_ONCE = 16


@dataclass(frozen=True)
class Suite:
    team: Team
    tasks: Sequence[tuple[int, Task]]
    labels: Sequence[Label | None]  # One for each task. A task without one, such as an earlier turn, only runs.
    memories: Sequence[Memory]


@dataclass(frozen=True)
class Trial:
    results: Sequence[Result]
    marks: dict[int, Marks]  # By the position of each labelled task.
    stored: Sequence[Memory]  # The suite's memories as the write policy left them.
    seconds: float


def read_suite(team: str | None, tasks: Path | None, labels: Path | None, memories: Path | None) -> Suite:
    """Files not named are sought beside the tasks. A bad record raises CannotStart, as it would skew a score."""
    chosen = team or read(Settings).team or BUNDLED / DEFAULT_TEAM
    tasks = tasks or team_folder(chosen) / "tasks.jsonl"
    entries = _tasks(tasks)
    matched = _match(labels or tasks.with_name("labels.jsonl"), [task for _, task in entries])
    if memories is None and (beside := tasks.with_name("memories.jsonl")).exists():
        memories = beside
    return Suite(load_team(chosen), entries, matched, _memories(memories) if memories else [])


async def run_suite(suite: Suite, title: str) -> Trial:
    """Neither reads nor changes the configured stores, so no result comes from an earlier run."""
    with tempfile.TemporaryDirectory(prefix="veche-eval-") as folder:
        settings, memory_settings = Settings.model_construct(data=Path(folder)), MemorySettings.model_construct()
        async with open_runtime(settings, team=suite.team, memory_settings=memory_settings) as runtime:
            if any(task.question for _, task in suite.tasks):
                await runtime.services.models.warm()
            stored = await _remember(suite, runtime)
            results, started = [], time.perf_counter()
            # Where one decision bears on the next, only the file's order gives the same score every time.
            at_once = 1 if suite.team.config.remember else _AT_ONCE
            with progress(title, len(suite.tasks)) as advance:
                async with aclosing(in_order(suite.tasks, Runner(runtime).answer, at_once=at_once)) as answers:
                    async for _, result in answers:
                        results.append(result)
                        advance(1)
            seconds = time.perf_counter() - started
    marks = {at: label.mark(results[at]) for at, label in enumerate(suite.labels) if label}
    return Trial(results, marks, stored, seconds)


async def _remember(suite: Suite, runtime: Runtime) -> list[Memory]:
    receipts = await runtime.memory.writer.add(suite.memories, team=suite.team, sent_at=runtime.clock())
    for memory, receipt in zip(suite.memories, receipts, strict=True):
        if receipt.HasField("error"):
            raise CannotStart(f"The memory {memory.id} is invalid: {describe(receipt.error)}")
    tenants = dict.fromkeys(memory.tenant for memory in suite.memories)
    return [memory for tenant in tenants async for memory in runtime.memory.history.memories(tenant)]


def _match(path: Path, tasks: Sequence[Task]) -> list[Label | None]:
    positions = defaultdict(list)
    for at, task in enumerate(tasks):
        positions[task.id].append(at)
    matched: list[Label | None] = [None] * len(tasks)
    for line, record in read_objects(path):
        if isinstance(record, Error):
            raise _unreadable(path, line, record)
        try:
            label = Label.model_validate(record)
        except ValidationError as error:
            raise CannotStart(f"{path}:{line}: {explain(error)}") from error
        found = [at for at in positions[label.id] if label.tenant in (None, tasks[at].tenant)]
        if len(found) != 1:
            raise CannotStart(f"{path}:{line}: {len(found)} tasks have the id {label.id!r}, and a label needs one.")
        if matched[found[0]]:
            raise CannotStart(f"{path}:{line}: the task {label.id!r} already has a label.")
        matched[found[0]] = label
    if not any(matched):
        raise CannotStart(f"{path} holds no labels.")
    return matched


def _tasks(path: Path) -> list[tuple[int, Task]]:
    tasks = []
    for line, entry in read_tasks(path):
        if isinstance(entry, Result):
            raise _unreadable(path, line, entry.error)
        tasks.append((line, entry))
    if len(named := {task.team for _, task in tasks} - {""}) > 1:
        raise CannotStart(f"{path} has tasks for the teams {', '.join(sorted(named))}. Score one team at a time.")
    for _, task in tasks:
        task.ClearField("team")  # The temporary store has only the team that is scored.
    return tasks


def _memories(path: Path) -> list[Memory]:
    records = read_memories(path, {})
    for number, record in enumerate(records, 1):
        if record.error:
            raise _unreadable(path, record.line, record.error)
        record.memory.id = record.memory.id or f"memory-{number}"
    return [record.memory for record in records]


def _unreadable(path: Path, line: int, error: Error) -> CannotStart:
    return CannotStart(": ".join(filter(None, (f"{path}:{line}", error.field, error.message))))
