"""The critic reviews each round, and either sends work back or passes its critique to synthesis."""

from collections.abc import Iterator
from functools import partial

from veche_pipeline.core import metrics
from veche_pipeline.core.roles import Role
from veche_pipeline.learning.deadlocks import Deadlocks
from veche_pipeline.roles.answer.prose import REJECTED, UNREVIEWED
from veche_pipeline.roles.parts import Part, parts_of
from veche_pipeline.roles.router import assign
from veche_pipeline.roles.rubric.model_review import review_by_model
from veche_pipeline.roles.rubric.review import Review, apply_rubric
from veche_pipeline.roles.rubric.rework import rework_for
from veche_pipeline.roles.rules.ruled_output import pass_on_ruled_output, with_ruled_output
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.sources import readable
from veche_pipeline.steps.step import Step
from veche_pipeline.text import terms
from veche_schemas.enums import short_name
from veche_schemas.v1.critique_pb2 import CONCERN_CONFLICT, CONCERN_COVERAGE, CONCERN_RISK, Critique, Objection, Rework
from veche_schemas.v1.envelope_pb2 import Envelope, Outcome
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT
from veche_schemas.v1.result_pb2 import RESOLUTION_OPEN, Conflict
from veche_schemas.v1.task_pb2 import ROUTE_TEAM

NO_SUPPORTED_ANSWER = "No supported answer"


async def review(step: Step) -> Outcome:
    """Each round is judged afresh from the task's history. Rework ends with the team's rounds, whatever is found."""
    step = await with_ruled_output(step, parts_of(step))
    found = await apply_rubric(step)
    if escalation := await review_by_model(step, found):
        return escalation
    await _offer_precedents(step, found)
    critique = _critique(step, found)
    for objection in critique.objections:
        metrics.OBJECTIONS.labels(short_name(objection, "concern")).inc()

    round_ = step.envelope.round
    may_rework = round_ < step.team.config.rework_rounds and not _is_stopped(found)
    open_parts = [part for part in found.parts if _is_open(step, part)]
    if may_rework and (work := list(filter(None, (rework_for(step, part, found.settlements) for part in open_parts)))):
        critique.rework.extend(Rework(agent=given.agent, part=given.part, intent=intent) for intent, given in work)
        return Outcome(critique=critique, envelopes=assign(step.brief, work, round=round_ + 1))
    cited = [(backed.agent, source.memory) for backed in found.passed for source in backed.sources if source.memory]
    for agent, memory in cited:
        metrics.MEMORY_REFERENCES.labels(agent.name, short_name(memory, "kind")).inc()
    memory_ids = dict.fromkeys(memory.id for _, memory in cited)
    onward = Envelope(
        receiver=Role.SYNTHESIS, intent="synthesize", round=round_, memory_ids=memory_ids, critique=critique
    )
    pass_on_ruled_output(step, onward)
    return Outcome(critique=critique, envelopes=[onward])


def _is_open(step: Step, part: Part) -> bool:
    """Whether more work may be asked for. The single route sends only a model's rejected answer back, and once."""
    # A failed duty passes to another agent on every route, or the route would change the verdict.
    if step.brief.route == ROUTE_TEAM or (part.is_duty and part.failed):
        return True
    may_conclude = step.team.config.grounding == "checked" and part.latest.finding.by_model
    return may_conclude and bool(part.objections) and len(part.tries) == 1


async def _offer_precedents(step: Step, found: Review) -> None:
    """They reach whoever breaks the tie: the specialists in their rework, and then the person in the result."""
    if not (step.brief.HasField("advice") and (experience := step.services.experience)):
        return
    deadlocks = [
        settlement.conflict for settlement in found.settlements if settlement.conflict.resolution == RESOLUTION_OPEN
    ]
    for number, conflict in enumerate(deadlocks):
        fetch = partial(_precedents, step, experience.deadlocks, conflict)
        conflict.MergeFromString(await step.journal.once(f"deadlock/{number}", fetch))


async def _precedents(step: Step, deadlocks: Deadlocks, conflict: Conflict) -> bytes:
    resolutions, memory_ids = await deadlocks.resolutions(step.brief.task, conflict, step.team.served_as)
    step.journal.read(sorted(memory_ids))
    return Conflict(precedents=resolutions).SerializeToString()


def _critique(step: Step, found: Review) -> Critique:
    gaps = [Objection(concern=CONCERN_COVERAGE, detail=_gap(step, part), part=part.number) for part in found.uncovered]
    critic = step.team.config.agents_of(Role.CRITIC)[0]
    constraints = [
        f"The constraint {memory.id} applies: {memory.text}"
        for memory in readable(critic, step.brief.memories)
        if memory.kind == KIND_CONSTRAINT
    ]
    risks = [*map(step.team.ontology.wording.violation, found.verdicts.violations), *constraints]
    raised = {(given.part, given.detail): given for part in found.parts for given in part.objections}
    fallbacks = dict.fromkeys(filter(None, (work.finding.caveat for part in found.parts for work in part.tries)))
    left_out = [REJECTED] * any(part.lost_a_conclusion for part in found.answering) + [
        UNREVIEWED
    ] * found.has_unreviewed
    nearest = [] if found.passed else [each for part in found.answering for each in part.latest.finding.nearest]
    return Critique(
        task_id=step.brief.task.id,
        tenant=step.brief.task.tenant,
        round=step.envelope.round,
        passed=[backed.claim for backed in found.passed],
        short_answer=found.short_answer,
        nearest={(each.ref, each.quote, each.location): each for each in nearest}.values(),
        objections=[
            *raised.values(),
            *(
                Objection(concern=CONCERN_CONFLICT, detail=settlement.conflict.detail)
                for settlement in found.settlements
            ),
            *gaps,
            *(Objection(concern=CONCERN_RISK, detail=risk) for risk in risks),
        ],
        conflicts=[settlement.conflict for settlement in found.settlements],
        gates=found.gates(step.team.config.gates),
        escalation=next(_reasons_to_escalate(found), ""),
        error=_fatal_error(found),
        caveats=[
            *(gap.detail for gap in gaps),
            *left_out,
            *constraints,
            *found.verdicts.caveats,
            *fallbacks,
            *step.caveats,
        ],
    )


def _gap(step: Step, part: Part) -> str:
    # This reaches the result, so it repeats a planner's wording only when that adds nothing to the user's.
    own_words = part.is_duty or set(terms(part.question)) <= set(terms(question_of(step.brief)))
    subject = f'"{part.question[:300]}"' if own_words and part.question else f"part {part.number} of the plan"
    return f"{part.latest.agent.name} failed on {subject}" if part.failed else f"{NO_SUPPORTED_ANSWER} to {subject}"


def _is_stopped(found: Review) -> bool:
    return any(part.failed and part.latest.agent.on_failure != "release" for part in found.parts)


def _reasons_to_escalate(found: Review) -> Iterator[str]:
    for part in found.parts:
        if part.failed and (part.is_duty or part.latest.agent.on_failure == "escalate"):
            yield f"{part.latest.agent.name} failed: {part.latest.finding.error.message}"
    for objection in found.broad_objections:
        if objection.concern in (CONCERN_CONFLICT, CONCERN_RISK):
            yield f"The critic still sees a {short_name(objection, 'concern')}. Its critique has the detail."


def _fatal_error(found: Review) -> Error | None:
    """A contract can ask for it. And when nothing was found because of a failure, abstaining would hide that."""
    failed = [part.latest for part in found.parts if part.failed]
    fatal = [work for work in failed if work.agent.on_failure == "fail"]
    if not (found.claims or found.verdicts.decisive or any(_reasons_to_escalate(found))):
        fatal += failed
    return fatal[0].finding.error if fatal else None
