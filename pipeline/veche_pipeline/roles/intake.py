"""Intake: from a task to its brief, and to either its result or the first messages of its route."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from veche_pipeline.core.batching import keep_in_step
from veche_pipeline.core.clock import set_time
from veche_pipeline.core.release import this_release
from veche_pipeline.learning.experience import Experience
from veche_pipeline.ledger.tasks import Acceptance, Tasks
from veche_pipeline.memory.memories import Memories
from veche_pipeline.roles import router
from veche_pipeline.roles.duties import agents_on_duty
from veche_pipeline.roles.following.case import Case
from veche_pipeline.roles.redaction import redact_task
from veche_pipeline.roles.rules.deciding import revision_to_decide_at, ruled_result, run_rules
from veche_pipeline.roles.rules.remembered_facts import add_remembered
from veche_pipeline.roles.rules.verdict_words import answer_by_rules
from veche_pipeline.roles.validation import document_ids
from veche_pipeline.steps.question import question_of
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Invalid
from veche_schemas.topics import digest
from veche_schemas.v1.envelope_pb2 import Brief, Outcome
from veche_schemas.v1.memory_pb2 import SOURCE_WEB
from veche_schemas.v1.task_pb2 import ROUTE_RULES, Task


class PreparedTask(NamedTuple):
    brief: Brief
    secrets: Mapping[str, str]  # By marker, for `check_redaction` alone.


def prepare(sent: Task, team: Team, *, sent_at: datetime, now: datetime, case: Case | None = None) -> PreparedTask:
    """The part of a brief that needs only a valid task and the case that it follows. Raises Invalid.

    Secrets are redacted here, before anything is stored.
    """
    task = case.task if case else sent
    require_something_to_decide(task, team)
    brief = Brief(task=task, digest=digest(sent), release=this_release())
    brief.team, brief.team_version = team.served_as, team.version
    set_time(brief.sent_at, sent_at)
    set_time(brief.accepted_at, now)
    if task.HasField("deadline"):
        brief.deadline.CopyFrom(task.deadline)
    else:
        set_time(brief.deadline, now + timedelta(seconds=team.config.deadline_seconds))
    clean = brief.task
    if not task.question.strip():
        clean.question = ""
    if clean.documents:
        label_documents(clean)
    secrets = redact_task(clean, earlier=case.earlier.task if case else None)
    if case:
        brief.inheritance.CopyFrom(case.inheritance(clean))
        brief.turns.extend(case.earlier.turns)
    return PreparedTask(brief, secrets)


def label_documents(task: Task) -> None:
    """Gives each its id and its source, where the sender left them out."""
    for document, name in zip(task.documents, document_ids(task), strict=True):
        document.id, document.source = name, document.source or SOURCE_WEB


async def take_in(brief: Brief, team: Team, memories: Memories, tasks: Tasks, experience: Experience) -> Acceptance:
    """Completes a brief from `prepare`. Raises Failure if the rules cannot be run."""
    task = brief.task
    if only_asks(task):
        return await set_out(brief, team, memories)
    turns, read = await tasks.earlier_turns(task) if task.session and not task.follows else ([], set())
    brief.turns.extend(turns)
    await recall(brief, team, memories)
    if task.type and team.config.learning:
        route, _ = router.choose_route(task, brief.memories, team)
        advice, behind_advice = await experience.advise(task, team, question_of(brief), route)
        brief.advice.CopyFrom(advice)
        read.update(behind_advice)
    return await set_out(brief, team, memories, also_read=read)


async def recall(brief: Brief, team: Team, memories: Memories) -> None:
    """Sets the context. A follow-up such as "And when does it close?" borrows its subject from the turn before."""
    asking = brief.task
    if brief.turns:
        asking = Task()
        asking.CopyFrom(brief.task)
        asking.question = question_of(brief)
    selection = await memories.select(asking, team=team, sent_at=brief.sent_at.ToDatetime(UTC))
    brief.context.CopyFrom(selection.context)
    del brief.memories[:]
    brief.memories.extend(selection.memories)


async def set_out(brief: Brief, team: Team, memories: Memories, *, also_read: Iterable[str] = ()) -> Acceptance:
    """Picks the route and runs the rules, for a brief that holds its context, turns and advice."""
    task = brief.task
    if only_asks(task):
        brief.route, brief.route_reason = ROUTE_RULES, "The task only asks the rules."
    else:
        brief.route, brief.route_reason = router.choose_route(task, brief.memories, team)
    envelopes = router.opening(brief, team)
    revision = None if only_asks(task) else revision_to_decide_at(brief, team)
    decision = await run_rules(brief, team, memories, revision=revision, with_output=not envelopes)
    await keep_in_step()
    verdict, opening = decision.verdict, Outcome(rules_revision=decision.revision if team.config.remember else 0)
    if only_asks(task):
        brief.context.revision = decision.revision
    if envelopes and verdict.escalations and not agents_on_duty(team):
        # No model can clear an escalation, so there is nothing for the team to do.
        envelopes = []
        decision = await run_rules(brief, team, memories, revision=decision.revision, with_output=True)
    read = {*(memory.id for memory in brief.memories), *decision.memory_ids, *also_read}
    if not envelopes:
        opening.result.CopyFrom(answer_by_rules(ruled_result(decision, team), brief, team))
        return Acceptance(brief, add_remembered(opening, decision, brief, team), read)
    brief.MergeFrom(Brief(conclusions=verdict.conclusions, violations=verdict.violations, caveats=verdict.caveats))
    opening.envelopes.extend(envelopes)
    return Acceptance(brief, opening, read)


def only_asks(task: Task) -> bool:
    return not task.question or task.route == ROUTE_RULES


def require_something_to_decide(task: Task, team: Team) -> None:
    """Raises Invalid when the task brings only facts, and the team makes nothing of them unless it is asked."""
    if task.ask or team.config.output:
        return
    if not task.question.strip():
        raise Invalid("a task needs a question or an ask, since its team has no typed output", field="question")
    if task.route == ROUTE_RULES:
        raise Invalid("the rules route needs an ask, since the team has no typed output", field="ask")
