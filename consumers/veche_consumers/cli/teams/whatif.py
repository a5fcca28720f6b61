"""`veche whatif`."""

import asyncio
from collections import Counter
from typing import Annotated

from cyclopts import Parameter, validators

from veche_consumers.cli.decide.explain import trace_of
from veche_consumers.cli.output import AsJson, err, out, plain, print_json, progress
from veche_consumers.cli.results import draw_result
from veche_consumers.cli.sandboxing import replayer_of
from veche_consumers.runtime import open_runtime
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.ledger.tasks import Tasks
from veche_pipeline.sandbox.whatif import ChangedDecision, Skipped, compare
from veche_pipeline.teams.checks import require_endpoints
from veche_pipeline.teams.team import load_team
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import to_dict
from veche_schemas.v1.trace_pb2 import Trace

_AT_ONCE = 32
_SAME, _CHANGED = "would stay", "would change"


async def whatif(
    team: str,
    /,
    *ids: str,
    tenant: str | None = None,
    all_tenants: bool = False,
    name: str = "",
    last: Annotated[int, Parameter(validator=validators.Number(gt=0, lte=10**9))] = 1000,
    fail_on_change: bool = False,
    json: AsJson = False,
) -> int:
    """Run past tasks under a candidate team, and list the decisions that would change, each with both proofs.

    Each task sees memory as it did then. Recorded model replies are reused where an agent is asked the same.

    Parameters
    ----------
    team
        The candidate's folder, or a bundled name.
    ids
        The tasks to run. Without any, the tenant's latest.
    tenant
        Whose tasks.
    all_tenants
        The tasks of every tenant.
    name
        The team that the candidate would replace. Without it, the default team.
    last
        How many of each tenant's latest.
    fail_on_change
        Exit with 1 if a decision would change, or if no task could be compared.
    """
    if (tenant is None) != all_tenants or (ids and all_tenants):
        raise CannotStart("Give either --tenant, with the ids of tasks if you like, or --all-tenants.")
    loaded, counts = load_team(team), Counter[str | Skipped]()
    async with open_runtime() as runtime:
        require_endpoints(loaded, runtime.services.chat)
        name = (await runtime.teams.current(name)).served_as
        replayer, candidate = replayer_of(runtime), await runtime.teams.as_team(loaded, name)
        chosen = [
            (each, id_)
            for each in (await replayer.tenants(name) if tenant is None else [tenant])
            for id_ in ids or await replayer.latest(each, last, name)
        ]
        with progress("Deciding again", len(chosen)) as advance:
            for start in range(0, len(chosen), _AT_ONCE):
                batch = chosen[start : start + _AT_ONCE]
                traces = await asyncio.gather(*(_trace(runtime.tasks, *task, name) for task in batch))
                found = await asyncio.gather(*(compare(replayer, trace, candidate) for trace in traces))
                for trace, change in zip(traces, found, strict=True):
                    counts[change if isinstance(change, Skipped) else _CHANGED if change else _SAME] += 1
                    if isinstance(change, ChangedDecision):
                        _show(change, trace.brief.task.question, as_json=json)
                advance(len(traces))
    whose = "No tenant has" if tenant is None else f"Tenant {tenant} has no"
    err.print(plain(_summary(counts) if chosen else f"{whose} past tasks of the team {name}."))
    if counts[Skipped.UNANSWERED]:
        err.print("Set VECHE_MODEL_URL to get the missing replies.")
    is_alarming = counts[_CHANGED] or not counts[_SAME]
    return int(bool(counts[Skipped.UNANSWERED] or (fail_on_change and is_alarming)))


async def _trace(tasks: Tasks, tenant: str, task_id: str, name: str) -> Trace:
    trace = await trace_of(tasks, tenant, task_id)
    if trace.HasField("brief") and (own := trace.brief.team or DEFAULT_NAME) != name:
        raise CannotStart(f"Task {task_id} belongs to the team {own}. Give --name {own}.")
    return trace


def _summary(counts: Counter[str | Skipped]) -> str:
    fates = (
        f"{count:,} " + (f"skipped, since {fate.value}" if isinstance(fate, Skipped) else fate)
        for fate, count in ({_CHANGED: 0} | dict(counts)).items()
    )
    return f"Of {counts.total():,} tasks: {'; '.join(fates)}."


def _show(change: ChangedDecision, question: str, *, as_json: bool) -> None:
    tenant, task_id = change.before.tenant, change.before.task_id
    if as_json:
        before, after = to_dict(change.before), to_dict(change.after)
        print_json({"task_id": task_id, "tenant": tenant, "changed": change.aspects, "before": before, "after": after})
        return
    out.rule(plain(f"{task_id} of {tenant}: {', '.join(change.aspects)} would change", "bold"), align="left")
    out.print("As it was", draw_result(change.before, question), "Under the candidate", draw_result(change.after))
