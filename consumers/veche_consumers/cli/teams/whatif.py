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
from veche_pipeline.sandbox.recording import Unanswered
from veche_pipeline.sandbox.replay import Replayer, obstacle_to
from veche_pipeline.sandbox.whatif import ChangedDecision, what_if
from veche_pipeline.teams.checks import require_endpoints
from veche_pipeline.teams.team import Team, load_team
from veche_schemas.json_form import to_dict
from veche_schemas.v1.trace_pb2 import Trace

_AT_ONCE = 32
_SAME, _CHANGED = "would stay", "would change"
_UNDECIDED = "skipped, since no role decided them or they were erased"
_BLURRED = "skipped, since an erased memory makes them differ under their own team too"
_UNANSWERED = "skipped, since they need new model replies and VECHE_MODEL_URL is not set"


async def whatif(
    team: str,
    /,
    *ids: str,
    tenant: str,
    last: Annotated[int, Parameter(validator=validators.Number(gt=0, lte=10**9))] = 1000,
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
    last
        How many of the latest.
    """
    candidate, counts = load_team(team), Counter[str]()
    async with open_runtime() as runtime:
        require_endpoints(candidate, runtime.services.chat)
        replayer = replayer_of(runtime)
        chosen = list(ids) or await replayer.latest(tenant, last)
        with progress("Deciding again", len(chosen)) as advance:
            for start in range(0, len(chosen), _AT_ONCE):
                traces = [await trace_of(runtime.tasks, tenant, id_) for id_ in chosen[start : start + _AT_ONCE]]
                found = await asyncio.gather(*(_examine(replayer, trace, candidate) for trace in traces))
                for trace, change in zip(traces, found, strict=True):
                    counts[change if isinstance(change, str) else _CHANGED] += 1
                    if isinstance(change, ChangedDecision):
                        _show(change, trace.brief.task.question, as_json=json)
                advance(len(traces))
    summary = "; ".join(f"{count:,} {fate}" for fate, count in ({_CHANGED: 0} | dict(counts)).items())
    err.print(plain(f"Of {len(chosen):,} tasks: {summary}." if chosen else f"Tenant {tenant} has no past tasks."))
    return int(bool(counts[_UNANSWERED]))


async def _examine(replayer: Replayer, trace: Trace, candidate: Team) -> ChangedDecision | str:
    if obstacle_to(trace):
        return _UNDECIDED
    try:
        change = await what_if(replayer, trace, candidate)
    except Unanswered:
        return _UNANSWERED
    if change is None:
        return _SAME
    return _BLURRED if (await replayer.replay(trace)).is_blurred else change


def _show(change: ChangedDecision, question: str, *, as_json: bool) -> None:
    task_id = change.before.task_id
    if as_json:
        before, after = to_dict(change.before), to_dict(change.after)
        print_json({"task_id": task_id, "changed": change.aspects, "before": before, "after": after})
        return
    out.rule(plain(f"{task_id}: {', '.join(change.aspects)} would change", "bold"), align="left")
    out.print("As it was", draw_result(change.before, question), "Under the candidate", draw_result(change.after))
