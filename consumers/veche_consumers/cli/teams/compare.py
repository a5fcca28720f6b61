"""`veche compare`."""

import copy
from collections import defaultdict
from dataclasses import replace
from typing import Any

from rich.table import Table

from veche_consumers.cli.output import AsJson, out, print_json
from veche_consumers.cli.teams.labelled import (
    LabelsFile,
    MemoriesFile,
    Suite,
    TasksFile,
    TeamName,
    Trial,
    read_suite,
    run_suite,
)
from veche_pipeline.memory.store.scopes import scope_of, scopes_open_to
from veche_pipeline.teams.labels import tally
from veche_pipeline.text import estimate_tokens
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, MEMORY_STATUS_PENDING
from veche_schemas.v1.task_pb2 import ROUTE_RULES, ROUTE_SINGLE, ROUTE_TEAM, Document, Route, Task

_UNLIMITED_TOKENS = 10**9


async def compare(
    tasks: TasksFile = None,
    /,
    *,
    team: TeamName = None,
    labels: LabelsFile = None,
    memories: MemoriesFile = None,
    json: AsJson = False,
) -> int:
    """Run labelled tasks with one agent and with the team, on selected memory and on the full history.

    Each run has a temporary store. With a language model set, each run calls it.
    """
    suite = read_suite(team, tasks, labels, memories)
    rows = []
    for agents, route in (("one", ROUTE_SINGLE), ("team", ROUTE_TEAM)):
        routed = _on_route(suite, route)
        trial = await run_suite(routed, f"Agents: {agents}, selected memory")
        if suite.memories:
            whole = _with_full_history(routed, trial)
            rows.append(_row(agents, "full history", whole, await run_suite(whole, f"Agents: {agents}, full history")))
        rows.append(_row(agents, "selected" if suite.memories else "none", routed, trial))
    if json:
        for row in rows:
            print_json(row)
    else:
        out.print(_table(rows))
    return 0


def _on_route(suite: Suite, route: Route.ValueType) -> Suite:
    tasks = copy.deepcopy(suite.tasks)
    for _, task in tasks:
        if _reads(task):
            task.route = route
    return replace(suite, tasks=tasks)


def _with_full_history(suite: Suite, selected: Trial) -> Suite:
    """Each task gets as documents all that was stored in its scope, stale or not. The rules and constraints stay."""
    config = suite.team.config
    history = defaultdict(list)
    for memory in selected.stored:
        readable = memory.status != MEMORY_STATUS_PENDING and memory.sensitivity <= config.memory.highest_sensitivity
        if readable and memory.kind != KIND_CONSTRAINT:
            document = Document(id=memory.id, title=memory.author, text=memory.text, source=memory.source)
            history[scope_of(memory)].append(document)
    tasks = copy.deepcopy(suite.tasks)
    for _, task in tasks:
        if _reads(task):
            task.documents.extend(document for scope in scopes_open_to(task) for document in history[scope])
    unselective = config.spelt_out()
    unselective["memory"]["limit"] = 0
    for contract in unselective["agents"].values():
        contract["reads"]["document_tokens"] = contract["budget"]["tokens"] = _UNLIMITED_TOKENS
    return replace(suite, tasks=tasks, team=suite.team.with_config(unselective))


def _reads(task: Task) -> bool:
    return bool(task.question.strip()) and task.route != ROUTE_RULES


def _row(agents: str, memory: str, suite: Suite, trial: Trial) -> dict[str, Any]:
    sizes = {(each.tenant, each.id): estimate_tokens(each.text) for each in suite.memories}
    recalled = sum(sizes.get((r.tenant, each.id), 0) for r in trial.results for each in r.context.included)
    given = sum(estimate_tokens(document.text) for _, task in suite.tasks for document in task.documents)
    passed, labelled = tally([*trial.marks.values()])["tasks"]
    return {
        "agents": agents,
        "memory": memory,
        "passed": passed,
        "labelled": labelled,
        "context_tokens": given + recalled,
        "model_tokens": sum(result.usage.input_tokens + result.usage.output_tokens for result in trial.results),
        "cost": sum(result.usage.cost for result in trial.results),
        "seconds": round(trial.seconds, 3),
    }


def _table(rows: list[dict[str, Any]]) -> Table:
    table = Table("Agents", "Memory", box=None, pad_edge=False)
    for title in ("Passed", "Context tokens", "Model tokens", "Cost", "Seconds"):
        table.add_column(title, justify="right")
    for row in rows:
        quality = f"{row['passed']:,} of {row['labelled']:,}"
        spent = f"{row['context_tokens']:,}", f"{row['model_tokens']:,}", f"{row['cost']:.4g}", f"{row['seconds']:.2f}"
        table.add_row(row["agents"], row["memory"], quality, *spent)
    return table
