"""Intake: from a task to its brief, and to either its result or the first messages of its route."""

from datetime import datetime, timedelta

from veche_pipeline.ledger.tasks import Acceptance, Tasks
from veche_pipeline.memory.memories import Memories
from veche_pipeline.memory.secrets import redact
from veche_pipeline.roles import router
from veche_pipeline.roles.validation import document_ids
from veche_pipeline.roles.verdicts import in_words
from veche_pipeline.teams.output import bind_output, output_asks
from veche_pipeline.teams.team import Team
from veche_schemas.topics import digest
from veche_schemas.v1.envelope_pb2 import Brief, Outcome
from veche_schemas.v1.memory_pb2 import SOURCE_WEB
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result
from veche_schemas.v1.task_pb2 import ROUTE_RULES, Task


def begin(task: Task, team: Team, *, sent_at: datetime, now: datetime) -> Brief:
    """The part of a brief that needs only a valid task. Secrets are redacted here, before anything is stored."""
    brief = Brief(task=task, digest=digest(task), team_version=team.version)
    brief.sent_at.FromDatetime(sent_at)
    if task.HasField("deadline"):
        brief.deadline.CopyFrom(task.deadline)
    else:
        brief.deadline.FromDatetime(now + timedelta(seconds=team.config.deadline_seconds))
    clean = brief.task
    clean.question = redact(task.question) if task.question.strip() else ""
    clean.ask[:] = map(redact, task.ask)
    for document, name in zip(clean.documents, document_ids(task), strict=True):
        document.id, document.source = name, document.source or SOURCE_WEB
        document.title, document.text = redact(document.title), redact(document.text)
    for fact in clean.facts:
        if fact.value.string_value:
            fact.value.string_value = redact(fact.value.string_value)
    return brief


async def take_in(
    brief: Brief, team: Team, memories: Memories, tasks: Tasks, *, revision: int | None = None
) -> Acceptance:
    """Completes a brief from `begin`, reading memory as of `revision`. Raises Failure if the rules cannot be run."""
    task = brief.task
    if not task.question or task.route == ROUTE_RULES:
        brief.route, brief.route_reason = ROUTE_RULES, "The task only asks the rules."
        return await _settle_by_rules(brief, team, memories, revision)

    selection = await memories.select(await _standing_alone(task, tasks), team=team, revision=revision)
    brief.route, brief.route_reason = router.choose_route(task, selection.memories, team)
    if brief.route == ROUTE_RULES:
        return await _settle_by_rules(brief, team, memories, revision)
    decision = await memories.decide(task, team=team, revision=revision)
    # Read after memory, so that the commit can tell from the revision whether an erasure has reached these turns.
    turns, read_earlier = await tasks.earlier_turns(task) if task.session else ([], set())
    verdict = decision.verdict
    brief.MergeFrom(
        Brief(
            context=selection.context,
            memories=selection.memories,
            conclusions=verdict.conclusions,
            violations=verdict.violations,
            caveats=verdict.caveats,
            turns=turns,
        )
    )
    read = {*(memory.id for memory in selection.memories), *decision.memory_ids, *read_earlier}
    return Acceptance(brief, Outcome(envelopes=router.opening(brief, team)), read)


async def _standing_alone(task: Task, tasks: Tasks) -> Task:
    """A follow-up such as "And when does it close?" borrows its subject from the turn before."""
    turns, _ = await tasks.earlier_turns(task) if task.session else ([], set())
    if not turns:
        return task
    whole = Task()
    whole.CopyFrom(task)
    whole.question = router.question_of(Brief(task=task, turns=turns))
    return whole


async def _settle_by_rules(brief: Brief, team: Team, memories: Memories, revision: int | None) -> Acceptance:
    task, fields = brief.task, team.config.output
    decision = await memories.decide(task, team=team, asks=[*task.ask, *output_asks(fields, task)], revision=revision)
    brief.context.revision = decision.revision
    conclusions, violations = decision.verdict.conclusions, decision.verdict.violations
    asked, for_output = conclusions[: len(task.ask)], conclusions[len(task.ask) :]
    result = Result(
        status=STATUS_ANSWERED,
        answer="\n".join(in_words(asked, violations)),
        conclusions=asked,
        violations=violations,
        caveats=decision.verdict.caveats,
        output=bind_output(fields, task, for_output),
    )
    return Acceptance(brief, Outcome(result=result), decision.memory_ids)
