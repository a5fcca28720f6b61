"""Runs the rules for a task and binds its output. Every route decides here, so that no route can decide otherwise."""

from collections.abc import Sequence

from google.protobuf.struct_pb2 import Struct

from veche_ontology.probes import individual_called
from veche_pipeline.core.callers import as_sent
from veche_pipeline.memory.memories import Decision, Memories
from veche_pipeline.teams.output import bind_output, output_asks, output_caveats, output_proofs
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import Fact


async def run_rules(
    brief: Brief,
    team: Team,
    memories: Memories,
    *,
    revision: int | None,
    with_output: bool,
    inspected: Sequence[Fact] = (),
    extracted: Sequence[Fact] = (),
) -> Decision:
    """Over memory, the task's facts, its inspectors' and its models'. Raises Failure as the rules do."""
    task, about = brief.task, subject_of(brief, team)
    probes = output_asks(team.config.output) if with_output else []
    return await memories.decide(
        task,
        team=team,
        facts=renamed(inspected, task.id, about),
        extracted=renamed(extracted, task.id, about),
        probes=probes,
        remember=team.config.remember if with_output else (),
        about=about,
        revision=revision,
    )


def revision_to_decide_at(brief: Brief, team: Team) -> int | None:
    """That of the task's context. Where tasks leave facts for each other, the latest, which None stands for."""
    return None if team.config.remember else brief.context.revision


def ruled_result(decision: Decision, team: Team, *, proposed: Struct | None = None) -> Result:
    """The rules' share of a result, from a decision made `with_output`. A model's `proposed` fills the other fields.

    Raises Failure when a field cannot be filled.
    """
    verdict, fields = decision.verdict, team.config.output
    try:
        output = bind_output(fields, verdict, proposed=proposed) if fields else None
    except Failure as failure:
        failure.memory_ids, failure.revision = decision.memory_ids, decision.revision
        raise
    caveats = [*verdict.caveats, *output_caveats(fields, verdict)]
    return Result(
        conclusions=verdict.conclusions,
        violations=verdict.violations,
        escalations=verdict.escalations,
        caveats=caveats,
        output=output,
        output_proofs=output_proofs(fields, verdict),
    )


def subject_of(brief: Brief, team: Team) -> str:
    """What `?task` stands for. A user's key or a second run changes a task's id, and its facts keep the old one."""
    task = brief.task
    if brief.inheritance.subject:
        return brief.inheritance.subject
    if task.about:
        return task.about
    if not (task.user or task.follows):
        return task.id
    names = dict.fromkeys(name for id_ in (task.id, task.follows) if id_ for name in (as_sent(task, id_), id_))
    if len(names) == 1:
        return task.id
    vocabulary = team.ontology.vocabulary
    for spellings in (
        {fact.subject for fact in task.facts},
        {fact.object for fact in task.facts if fact.predicate != "a"},
    ):
        used = {individual_called(spelling, vocabulary) for spelling in spellings}
        if found := next((name for name in names if individual_called(name, vocabulary) in used), None):
            return found
    return as_sent(task, task.follows or task.id)


def renamed(facts: Sequence[Fact], task_id: str, subject: str) -> Sequence[Fact]:
    """An inspector or a follower may say its task's id for the thing being decided, whatever the case calls it."""
    if subject == task_id:
        return facts
    copies = [Fact.FromString(fact.SerializeToString()) for fact in facts]
    for fact in copies:
        if fact.subject == task_id:
            fact.subject = subject
        if fact.object == task_id and fact.predicate != "a":
            fact.object = subject
    return copies
