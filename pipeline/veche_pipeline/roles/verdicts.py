"""What the rules say of a task once the specialists' facts are in, and how that is put in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from veche_pipeline.roles.parts import Part, Work
from veche_pipeline.steps.step import Step
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT, ERROR_CODE_INVALID
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, Conclusion, Fact, Violation

_SHOWN_ANSWERS = 10


@dataclass(frozen=True)
class Verdicts:
    conclusions: Sequence[Conclusion]
    violations: Sequence[Violation]
    caveats: Sequence[str]
    further: Sequence[Conclusion] = ()  # One for each further ask.
    refuted: Sequence[Work] = ()  # Work whose model stated facts that the rules do not allow.

    @property
    def decisive(self) -> bool:
        return bool(self.violations) or any(found.truth in (TRUTH_TRUE, TRUTH_FALSE) for found in self.conclusions)


async def consult_rules(step: Step, parts: Sequence[Part], *, further_asks: Sequence[str] = ()) -> Verdicts:
    """Raises Failure when a tool's facts are inconsistent. A model's are set aside instead."""
    brief = step.brief
    tries = [work for part in parts for work in part.tries]
    facts = [fact for work in tries for fact in work.finding.facts]

    async def decide(extracted: Sequence[Fact]) -> Verdicts:
        decision = await step.services.memories.decide(
            brief.task,
            team=step.team,
            facts=facts,
            extracted=extracted,
            asks=[*brief.task.ask, *further_asks],
            revision=brief.context.revision,
        )
        step.journal.read(decision.memory_ids)
        conclusions, asked = decision.verdict.conclusions, len(brief.task.ask)
        return Verdicts(conclusions[:asked], decision.verdict.violations, decision.verdict.caveats, conclusions[asked:])

    verdicts = (
        await decide(()) if facts or further_asks else Verdicts(brief.conclusions, brief.violations, brief.caveats)
    )
    admitted: list[Fact] = []
    refuted = []
    for work in sorted((work for work in tries if work.finding.extracted), key=lambda work: -work.agent.rank):
        try:
            verdicts = await decide([*admitted, *work.finding.extracted])
            admitted += work.finding.extracted
        except Failure as failure:
            if failure.error.code not in (ERROR_CODE_INCONSISTENT, ERROR_CODE_INVALID):
                raise
            refuted.append(work)
    return replace(verdicts, refuted=refuted) if refuted else verdicts


def in_words(conclusions: Sequence[Conclusion], violations: Sequence[Violation]) -> list[str]:
    """One line for each."""
    return [*map(_concluded, conclusions), *(f"Violation by {found.subject}: {found.reason}." for found in violations)]


def _concluded(conclusion: Conclusion) -> str:
    verdict = f"{conclusion.ask} is {short_name(conclusion, 'truth')}"
    bound = [
        ", ".join(f"?{name} = {value}" for name, value in sorted(answer.bindings.items()))
        for answer in conclusion.answers[:_SHOWN_ANSWERS]
        if answer.bindings
    ]
    if not bound:
        return f"{verdict}."
    unshown = len(conclusion.answers) - len(bound)
    link = ", refuted by" if conclusion.truth == TRUTH_FALSE else " for"
    return f"{verdict}{link} {'; '.join(bound)}{f' and {unshown:,} more' if unshown else ''}."
