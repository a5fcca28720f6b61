"""Has the answer written. What a writer concludes beyond the claims is reviewed like a specialist's conclusion."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from google.protobuf.struct_pb2 import Struct

from veche_pipeline.core.roles import Role
from veche_pipeline.evidence.conclusions import check_conclusion, check_retelling, check_short_answer, only_rearranges
from veche_pipeline.evidence.inferred import check_numbers
from veche_pipeline.evidence.spans import only_points
from veche_pipeline.roles.agents import consult
from veche_pipeline.roles.answer.prose import REJECTED, UNREVIEWED, in_prose, rewording
from veche_pipeline.roles.parts import Part, is_concluded
from veche_pipeline.roles.rubric.givens import givens_of
from veche_pipeline.roles.rules.ruled_output import with_ruled_output
from veche_pipeline.steps.engine import Draft, recital
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Journal, Step
from veche_pipeline.text import words
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.result_pb2 import BASIS_COMPUTED, BASIS_INFERRED, Claim
from veche_schemas.v1.task_pb2 import ROUTE_SINGLE

_HIGHEST_RATING = 10


@dataclass(frozen=True)
class Composed:
    draft: Draft  # Its answer and short answer have passed review.
    claims: Sequence[Claim]


@dataclass(frozen=True)
class _SecondPass:
    """Keeps a second conversation with the same agent apart from the first in the journal."""

    journal: Journal

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        return await self.journal.once(f"{key}.again", produce)

    def read(self, memory_ids: Sequence[str]) -> None:
        self.journal.read(memory_ids)


async def compose(step: Step, parts: Sequence[Part]) -> Composed | Outcome:
    """A rejected draft goes back once. The Outcome escalates the task, when an agent fails and asks for it."""
    composed = await _write(step, parts)
    if isinstance(composed, Composed) and (output := composed.draft.output):
        tried = (claim for part in parts for work in part.tries for claim in work.finding.claims)
        if composed.draft.working or any(claim.working for claim in tried):
            _drop_unworked_numbers(step, output, composed.claims)
    return composed


def _drop_unworked_numbers(step: Step, output: Struct, claims: Sequence[Claim]) -> None:
    """A slip that the claims were spared must not arrive in the typed output. A small number may be a rating."""
    givens = givens_of(step, (), passed=claims)
    for name, value in sorted(output.items()):
        is_checked = isinstance(value, float) and abs(value) > _HIGHEST_RATING
        if is_checked and check_numbers(f"{value:.15g}", givens):
            del output[name]
            step.add_caveat(f"The model's number for {name} is in no claim that passed, and was left out.")


async def _write(step: Step, parts: Sequence[Part]) -> Composed | Outcome:
    claims, config = step.envelope.critique.passed, step.team.config
    asked = [part.latest.finding for part in parts if not part.is_duty and part.question]
    # On the single route the specialist's model has written to the asker already.
    is_written = step.brief.route == ROUTE_SINGLE and len(asked) == 1 and asked[0].by_model
    if is_written and all(field.ask for field in config.output.values()):
        return _as_they_are(step, Draft("", proposals=asked[0].proposals))
    step = await with_ruled_output(step, parts)
    draft = await consult(step, Role.SYNTHESIS, lambda engine: engine.compose(step, claims))
    if isinstance(draft, Outcome):
        return draft
    reviewed = _as_they_are(step, draft) if is_written else await _review(step, draft)
    if isinstance(reviewed, str) and config.rework_rounds:
        again, objection = replace(step, journal=_SecondPass(step.journal), consulted=[]), reviewed
        second = await consult(again, Role.SYNTHESIS, lambda engine: engine.compose(again, claims, objection))
        if isinstance(second, Outcome):
            return second
        reviewed = await _review(again, draft := second)
        if isinstance(reviewed, Composed) and reviewed.claims == claims:
            step.add_caveat(REJECTED)
    if isinstance(reviewed, str):
        step.add_caveat(REJECTED)
        return _as_they_are(step, draft)
    return reviewed


def _as_they_are(step: Step, draft: Draft) -> Composed:
    critique = step.envelope.critique
    prose = in_prose(critique.passed, critique.short_answer)
    return Composed(replace(draft, answer=prose, short_answer=critique.short_answer), critique.passed)


async def _review(step: Step, draft: Draft) -> Composed | Outcome | str:
    """The answer, or the objection to the draft."""
    critique, nli = step.envelope.critique, step.services.models.nli
    claims, plain = critique.passed, _as_they_are(step, draft).draft
    is_verbatim = step.team.config.grounding == "verbatim"
    short_answer = draft.short_answer.strip().rstrip(".。") or critique.short_answer
    quotes = [claim.text for claim in claims if not is_concluded(claim)]
    is_old = short_answer == critique.short_answer or (
        len(quotes) == len(claims) and only_points(short_answer, quotes, question_of(step.brief))
    )
    if draft.answer.strip() in ("", recital(claims), *(claim.text for claim in claims)):
        retold = plain.answer
    else:
        # Words in a new order are safe for a quote. They can move a result to where an operand stood.
        retold = await rewording(draft.answer, claims, nli) if len(quotes) == len(claims) else ""
    if is_verbatim or (retold and is_old):
        kept = short_answer if is_old else critique.short_answer
        return Composed(replace(draft, answer=retold or plain.answer, short_answer=kept), claims)
    conclusion = _conclusion(f"{short_answer}." if retold else draft.answer.strip(), draft.working, claims)
    if objection := await _check(step, conclusion, short_answer):
        return objection
    opinion = await consult(
        replace(step, consulted=[]), Role.CRITIC, lambda engine: engine.object_to(step, [conclusion], [short_answer])
    )
    if isinstance(opinion, Outcome):
        return opinion
    if opinion.objections:
        return " ".join(objection.detail for objection in opinion.objections) or "The critic objects."
    if not opinion.reviewed:
        step.add_caveat(UNREVIEWED)
        return Composed(plain, claims)
    prose = f"{conclusion.text} {retold}" if words(conclusion.text) == words(short_answer) else conclusion.text
    return Composed(replace(draft, answer=prose.strip(), short_answer=short_answer), [conclusion, *claims])


def _conclusion(text: str, working: str, claims: Sequence[Claim]) -> Claim:
    evidence = {(each.ref, each.quote): each for claim in claims for each in claim.evidence}
    basis = BASIS_COMPUTED if working else BASIS_INFERRED
    return Claim(text=text, evidence=evidence.values(), basis=basis, working=working)


async def _check(step: Step, conclusion: Claim, short_answer: str) -> str:
    claims = step.envelope.critique.passed
    givens = givens_of(step, (), passed=claims)
    if objection := await check_conclusion(conclusion, givens, step.services.models.nli):
        return objection
    if conclusion.working and not only_rearranges(conclusion.working, claims):
        return short_answer and check_short_answer(short_answer, conclusion, givens)
    retold = [claim for claim in claims if claim.working] or [conclusion]
    objections = [short_answer and check_short_answer(short_answer, claim, givens) for claim in retold]
    return check_retelling(conclusion.text, claims, givens) or (objections[0] if all(objections) else "")
