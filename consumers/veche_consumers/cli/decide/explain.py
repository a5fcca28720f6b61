"""`veche explain`."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text
from rich.tree import Tree

from veche_consumers.cli.output import AsJson, describe, out, plain, print_json
from veche_consumers.cli.results import draw_claims, draw_result
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.core.roles import Role
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.enums import short_name
from veche_schemas.errors import CannotStart
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.envelope_pb2 import Brief, Envelope
from veche_schemas.v1.trace_pb2 import Trace, TracedStep


async def explain(id: str, /, *, tenant: str, json: AsJson = False) -> int:
    """Show how a task was decided: what it read, what each role did, and its result.

    Parameters
    ----------
    id
        The task's id.
    tenant
        The task's tenant.
    """
    async with open_database(read(Settings)) as pool:
        trace = await trace_of(Tasks(pool), tenant, id)
    if json:
        print_json(trace)
        return 0
    if trace.HasField("brief"):
        whose = "" if trace.brief.team in ("", "default") else f" of {trace.brief.team}"
        tree = Tree(
            plain(f"Task {id} of {tenant}, under team version {trace.brief.team_version}{whose}", "bold"),
            guide_style="dim",
        )
        for step in trace.steps:
            branch = tree.add(_heading(step))
            for line in _details(step, trace.brief):
                branch.add(line)
        out.print(tree, "")
    out.print(draw_result(trace.result, trace.brief.task.question) if trace.HasField("result") else "Still running.")
    return 0


async def trace_of(tasks: Tasks, tenant: str, task_id: str) -> Trace:
    if (trace := await tasks.trace(tenant, task_id)) is None:
        raise CannotStart(f"Tenant {tenant} has no task {task_id}. It was never accepted, or retention has removed it.")
    return trace


def _heading(step: TracedStep) -> Text:
    notes = [f"round {step.round + 1}"] * (step.round > 0) + [f"attempt {step.attempt}"] * (step.attempt > 1)
    if step.HasField("finished_at"):
        notes.append(f"{step.finished_at.ToMilliseconds() - step.started_at.ToMilliseconds():,} ms")
    elif not step.HasField("outcome"):
        notes.append("not finished")
    if calls := step.outcome.usage.model_calls:
        notes.append(f"model calls: {calls}")
    return Text.assemble((f"{step.role} {step.part or ''}".strip(), "bold cyan"), (f"  {' · '.join(notes)}", "dim"))


def _details(step: TracedStep, brief: Brief) -> Iterator[RenderableType]:
    if step.role == Role.INTAKE:
        yield from _intake(brief)
    if step.outcome.HasField("critique"):
        yield from _critique(step.outcome.critique)
    for envelope in step.outcome.envelopes:
        yield from _message(envelope)
    for receipt in step.outcome.receipts:
        yield plain(f"{receipt.id}: {short_name(receipt, 'status')}. {receipt.reason}")


def _intake(brief: Brief) -> Iterator[RenderableType]:
    if (origin := brief.task.origin).input:
        place = f": topic {origin.topic}, partition {origin.partition}, offset {origin.offset}" if origin.topic else ""
        yield plain(f"from an event of the input {origin.input}{place}")
    yield plain(f"{short_name(brief, 'route')} route: {brief.route_reason}")
    texts = {memory.id: memory.text for memory in brief.memories}
    for memory in brief.context.included:
        why = f"in  ({short_name(memory, 'reason')}, {memory.score:.2f}) "
        yield Text.assemble((why, "green"), plain(texts.get(memory.id, "")), plain(f" [{memory.id}]", "cyan"))
    for memory in brief.context.excluded:
        yield plain(f"out ({short_name(memory, 'reason')}) [{memory.id}]", "dim")


def _critique(critique: Critique) -> Iterator[RenderableType]:
    yield Text(f"claims passed: {len(critique.passed)}")
    for objection in critique.objections:
        yield plain(f"{short_name(objection, 'concern')}: {objection.detail}", "yellow")


def _message(envelope: Envelope) -> Iterator[RenderableType]:
    match envelope.WhichOneof("payload"):
        case "assignment":
            yield plain(f"→ {envelope.assignment.agent}, {envelope.intent}: {envelope.assignment.question}")
        case "finding" if envelope.finding.HasField("error"):
            yield plain(describe(envelope.finding.error), "red")
        case "finding":
            claims = [*envelope.finding.observations, *envelope.finding.claims]
            yield draw_claims(claims) if claims else Text("found nothing", "dim")
        case "remembrance":
            yield from (plain(f"proposes {short_name(m, 'kind')}: {m.text}") for m in envelope.remembrance.memories)
