"""Synthesis ends a task: with one answer from the claims that passed, or with the reason why there is none."""

from collections.abc import Sequence

from google.protobuf.struct_pb2 import Struct

from veche_pipeline.core.roles import Role
from veche_pipeline.roles.agents import consult
from veche_pipeline.roles.dating import date_notes
from veche_pipeline.roles.gates import gate, shortfall
from veche_pipeline.roles.parts import Part, parts_of
from veche_pipeline.roles.prose import faithful
from veche_pipeline.roles.remembrance import episode, vet
from veche_pipeline.roles.verdicts import Verdicts, consult_rules, in_words
from veche_pipeline.steps.engine import Draft
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.output import bind_output, output_asks, output_caveats
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.envelope_pb2 import Envelope, Outcome, Remembrance
from veche_schemas.v1.result_pb2 import (
    RESOLUTION_OPEN,
    STATUS_ABSTAINED,
    STATUS_ANSWERED,
    STATUS_ESCALATED,
    STATUS_FAILED,
    Gate,
    Result,
)


async def synthesize(step: Step) -> Outcome:
    """Only an answered task proposes memories, and they are gated before the result is frozen."""
    critique, config = step.envelope.critique, step.team.config
    parts = parts_of(step)
    verdicts = await consult_rules(step, parts, further_asks=output_asks(config.output))
    draft: Draft | Outcome = Draft("")
    if critique.passed and not _refusal(critique, critique.gates, verdicts):
        draft = await consult(step, Role.SYNTHESIS, lambda engine: engine.compose(step, critique.passed))
    if isinstance(draft, Outcome):
        return draft
    vetted = await vet(step, draft.proposals, critique.passed)
    kept = len(vetted.memories)
    gates = [*critique.gates, gate("writeback_quality", config.gates, good=kept, of=kept + vetted.unsupported)]

    refusal = _refusal(critique, gates, verdicts)
    result = Result(
        conclusions=verdicts.conclusions,
        violations=verdicts.violations,
        gates=gates,
        conflicts=critique.conflicts,
        caveats=[*critique.caveats, *step.caveats],
    )
    _add_output(step, parts, result, verdicts, proposed=None if refusal else draft.output)
    if refusal:
        result.MergeFrom(refusal)
        return Outcome(result=result)
    prose = await faithful(draft.answer, critique.passed, step.services.models.nli)
    result.status = STATUS_ANSWERED
    lines = [*in_words(verdicts.conclusions, verdicts.violations), prose, *date_notes(step, critique.passed)]
    result.answer = "\n".join(filter(None, lines))
    result.claims.extend(critique.passed)
    read = step.envelope.memory_ids
    remembrance = Remembrance(memories=[episode(step, parts, prose, read=read), *vetted.memories])
    onward = Envelope(receiver=Role.WRITEBACK, intent="remember", memory_ids=read, remembrance=remembrance)
    return Outcome(result=result, envelopes=[onward])


def _refusal(critique: Critique, gates: Sequence[Gate], verdicts: Verdicts) -> Result | None:
    """How the task ends when it cannot be answered."""
    failed = {found.name: found for found in gates if not found.passed}
    if critique.HasField("error"):
        return Result(status=STATUS_FAILED, answer=critique.error.message, error=critique.error)
    if critique.escalation or "conflict_resolution" in failed:
        deadlocks = [found for found in critique.conflicts if found.resolution == RESOLUTION_OPEN]
        disputes = " ".join(found.detail for found in deadlocks)
        answer = f"A person must decide. {critique.escalation or disputes}"
        precedents = dict.fromkeys(precedent for found in deadlocks for precedent in found.precedents)
        return Result(status=STATUS_ESCALATED, answer=answer, claims=critique.passed, caveats=precedents)
    if not critique.passed and not verdicts.decisive:
        return Result(status=STATUS_ABSTAINED, answer="Nothing in the documents or in memory supports an answer.")
    if failed:
        return Result(
            status=STATUS_ABSTAINED, answer=f"No answer is given: {' '.join(map(shortfall, failed.values()))}"
        )
    return None


def _add_output(
    step: Step, parts: Sequence[Part], result: Result, verdicts: Verdicts, *, proposed: Struct | None
) -> None:
    """A rule with `not` would approve whatever went unexamined, so there is no output unless every duty was done."""
    config = step.team.config
    done = {part.question for part in parts if not part.failed}
    if undone := [agent.name for agent in config.agents_of(Role.SPECIALIST) if agent.duty and agent.duty not in done]:
        result.caveats.append(
            f"The duties of {', '.join(undone)} were not done, so the rules saw only some of the facts."
        )
    elif (output := bind_output(config.output, step.brief.task, verdicts.further, proposed=proposed)) is not None:
        result.output.CopyFrom(output)
        result.caveats.extend(output_caveats(config.output, step.brief.task, verdicts.further))
