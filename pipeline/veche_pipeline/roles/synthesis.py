"""Synthesis ends a task: with one answer from the claims that passed, or with the reason why there is none."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from veche_pipeline.core.roles import Role
from veche_pipeline.memory.memories import Decision, Memories
from veche_pipeline.roles.answer.composing import Composed, compose
from veche_pipeline.roles.answer.dating import date_notes
from veche_pipeline.roles.answer.prose import admissions, led_by
from veche_pipeline.roles.answer.remembrance import CheckedProposals, episode, vet
from veche_pipeline.roles.critic import NO_SUPPORTED_ANSWER
from veche_pipeline.roles.duties import undone_duties
from veche_pipeline.roles.gates import gate, shortfall
from veche_pipeline.roles.parts import Part, Work, is_concluded, parts_of
from veche_pipeline.roles.rules.deciding import ruled_result
from veche_pipeline.roles.rules.remembered_facts import add_remembered
from veche_pipeline.roles.rules.ruled_output import was_told_otherwise
from veche_pipeline.roles.rules.verdict_words import answer_by_rules, fields_asked_for, in_words, short_answer
from veche_pipeline.roles.rules.verdicts import decide_with_findings, is_decisive
from veche_pipeline.steps.engine import Draft, recital
from veche_pipeline.steps.step import Step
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
from veche_schemas.v1.task_pb2 import ROUTE_RULES

OVERTAKEN = "The rules' output changed while a model worked from it, so the model's own words were left out."


class _Written(NamedTuple):
    """All of an answer that is not the rules'."""

    composed: Composed = Composed(Draft(""), ())
    vetted: CheckedProposals = CheckedProposals()


async def synthesize(step: Step) -> Outcome:
    """Only an answered task proposes memories, and they are gated before the result is frozen."""
    parts = parts_of(step)
    decision, refuted = await decide_with_findings(step, parts, with_output=True)
    written = _Written()
    if _needs_words(step, decision) and not undone_duties(parts, step.team, step.brief.task, refuted=refuted):
        if isinstance(composed := await compose(step, parts), Outcome):
            return composed
        written = _Written(composed, await vet(step, composed.draft.proposals, composed.claims))

    async def again(memories: Memories) -> Outcome:
        later = replace(step, services=replace(step.services, memories=memories))
        return _end(step, parts, written, *await decide_with_findings(later, parts, with_output=True))

    step.deciding.again = again
    return _end(step, parts, written, decision, refuted)


def _needs_words(step: Step, decision: Decision) -> bool:
    critique = step.envelope.critique
    # A replay sees only the last decision, so under `remember` rules the first must not choose which models are called.
    if step.brief.route == ROUTE_RULES or (decision.verdict.escalations and not step.team.config.remember):
        return False
    return bool(critique.passed) and not _refusal(critique, critique.gates, decisive=True)


def _end(step: Step, parts: Sequence[Part], written: _Written, decision: Decision, refuted: Sequence[Work]) -> Outcome:
    """Changes nothing, so that it can run again with a later decision."""
    if undone := undone_duties(parts, step.team, step.brief.task, refuted=refuted):
        return Outcome(result=_undecided(step, decision, undone))
    if step.team.config.remember and was_told_otherwise(step, decision):
        step, written = _quotes_only(step)
    if step.brief.route == ROUTE_RULES or decision.verdict.escalations:
        outcome = Outcome(result=_by_rules_alone(step, decision))
    else:
        outcome = _answer(step, parts, written, decision)
    # A model may have read its facts out of any memory in the context.
    has_extracted = any(work.finding.extracted for part in parts for work in part.tries)
    also_used = [memory.id for memory in step.brief.memories if has_extracted]
    return add_remembered(outcome, decision, step.brief, step.team, also_used=also_used)


def _quotes_only(step: Step) -> tuple[Step, _Written]:
    envelope = deepcopy(step.envelope)
    quotes = [claim for claim in step.envelope.critique.passed if not is_concluded(claim)]
    del envelope.critique.passed[:]
    envelope.critique.passed.extend(quotes)
    envelope.critique.short_answer = ""
    step = replace(step, envelope=envelope, caveats=[*step.caveats, OVERTAKEN])
    return step, _Written(Composed(Draft(recital(quotes)), quotes))


def _answer(step: Step, parts: Sequence[Part], written: _Written, decision: Decision) -> Outcome:
    critique, config = step.envelope.critique, step.team.config
    draft, claims, vetted = written.composed.draft, written.composed.claims, written.vetted
    decisive = is_decisive(decision.verdict.conclusions, decision.verdict.violations)
    kept = len(vetted.memories)
    gates = [*critique.gates, gate("writeback_quality", config.gates, good=kept, of=kept + vetted.unsupported)]

    refusal = _refusal(critique, gates, decisive=decisive)
    result = _reviewed(step, ruled_result(decision, step.team, proposed=None if refusal else draft.output), gates)
    fields, asks_only_those = fields_asked_for(result, step.brief, step.team)
    if refusal and not (asks_only_those and refusal.status == STATUS_ABSTAINED):
        result.MergeFrom(refusal)
        return Outcome(result=result)
    result.status, ruled = STATUS_ANSWERED, in_words(result, step.brief, step.team, fields)
    if asks_only_those:
        result.short_answer = short_answer(result, step.team, fields)
    if refusal:
        # The gates judged a search of the sources, which the rules' answer does not rest on.
        del result.gates[:]
        result.answer = "\n".join(ruled)
        result.caveats[:] = [caveat for caveat in result.caveats if not caveat.startswith(NO_SUPPORTED_ANSWER)]
        return Outcome(result=result)
    prose = draft.answer if result.short_answer else led_by(draft.short_answer, draft.answer)
    result.short_answer = result.short_answer or draft.short_answer
    lines = [
        *ruled,
        prose,
        *admissions(result.caveats, claims),
        *date_notes(step, claims),
    ]
    result.answer = "\n".join(filter(None, lines))
    result.claims.extend(claims)
    read = step.envelope.memory_ids
    remembrance = Remembrance(memories=[episode(step, parts, prose, read=read), *vetted.memories])
    onward = Envelope(receiver=Role.WRITEBACK, intent="remember", memory_ids=read, remembrance=remembrance)
    return Outcome(result=result, envelopes=[onward])


def _reviewed(step: Step, result: Result, gates: Sequence[Gate]) -> Result:
    """Adds the critic's share to the rules'."""
    critique = step.envelope.critique
    result.gates.extend(gates)
    result.conflicts.extend(critique.conflicts)
    result.caveats[:] = list(dict.fromkeys([*critique.caveats, *step.caveats, *result.caveats]))
    return result


def _by_rules_alone(step: Step, decision: Decision) -> Result:
    """The task came this way only for its duties' facts, or a rule escalates it. So no gate applies."""
    result = _reviewed(step, answer_by_rules(ruled_result(decision, step.team), step.brief, step.team), ())
    result.claims.extend(step.envelope.critique.passed)
    return result


def _undecided(step: Step, decision: Decision, undone: Sequence[str]) -> Result:
    """A rule with `not` would approve whatever went unexamined, so there is no output unless every duty was done."""
    critique, verdicts = step.envelope.critique, decision.verdict
    caveat = f"The duties of {', '.join(undone)} were not done, so the rules saw only some of the facts."
    partial = Result(conclusions=verdicts.conclusions, violations=verdicts.violations, caveats=[caveat])
    result = _reviewed(step, partial, critique.gates)
    handed_over = Result(status=STATUS_ESCALATED, answer=f"A person must decide. {caveat}", claims=critique.passed)
    result.MergeFrom(_refusal(critique, (), decisive=True) or handed_over)
    return result


def _refusal(critique: Critique, gates: Sequence[Gate], *, decisive: bool) -> Result | None:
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
    if not critique.passed and not decisive:
        answer = "Nothing in the documents or in memory supports an answer."
        return Result(status=STATUS_ABSTAINED, answer=answer, nearest=critique.nearest)
    if failed:
        return Result(
            status=STATUS_ABSTAINED, answer=f"No answer is given: {' '.join(map(shortfall, failed.values()))}"
        )
    return None
