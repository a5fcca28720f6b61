"""What the rules say of a task once the specialists' facts are in."""

from collections.abc import Sequence
from dataclasses import dataclass

from veche_pipeline.memory.memories import Decision
from veche_pipeline.roles.parts import Part, Work
from veche_pipeline.roles.rules.deciding import revision_to_decide_at, run_rules
from veche_pipeline.steps.step import Step
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT, ERROR_CODE_INVALID
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, Conclusion, Fact, Violation


@dataclass(frozen=True)
class Verdicts:
    conclusions: Sequence[Conclusion]
    violations: Sequence[Violation]
    caveats: Sequence[str]
    refuted: Sequence[Work] = ()  # Work whose model stated facts that the rules do not allow.

    @property
    def decisive(self) -> bool:
        return is_decisive(self.conclusions, self.violations)


def is_decisive(conclusions: Sequence[Conclusion], violations: Sequence[Violation]) -> bool:
    return bool(violations) or any(found.truth in (TRUTH_TRUE, TRUTH_FALSE) for found in conclusions)


async def consult_rules(step: Step, parts: Sequence[Part]) -> Verdicts:
    """For the critic. While the specialists have added no fact, intake's verdicts stand."""
    brief = step.brief
    if not any(work.finding.facts or work.finding.extracted for part in parts for work in part.tries):
        return Verdicts(brief.conclusions, brief.violations, brief.caveats)
    decision, refuted = await decide_with_findings(step, parts, with_output=False)
    return Verdicts(decision.verdict.conclusions, decision.verdict.violations, decision.verdict.caveats, refuted)


async def decide_with_findings(step: Step, parts: Sequence[Part], *, with_output: bool) -> tuple[Decision, list[Work]]:
    """Raises Failure when a tool's facts are inconsistent. A model's are set aside instead, and their work returned."""
    brief = step.brief
    tries = [work for part in parts for work in part.tries]
    inspected = [fact for work in tries for fact in work.finding.facts]

    async def decide(extracted: Sequence[Fact]) -> Decision:
        decision = await run_rules(
            brief,
            step.team,
            step.services.memories,
            revision=revision_to_decide_at(brief, step.team),
            with_output=with_output,
            inspected=inspected,
            extracted=extracted,
        )
        step.journal.read(decision.memory_ids)
        if with_output or not step.deciding.revision:
            step.deciding.revision = decision.revision
        return decision

    decision = await decide(())
    admitted: list[Fact] = []
    refuted = []
    for work in sorted((work for work in tries if work.finding.extracted), key=lambda work: -work.agent.rank):
        try:
            decision = await decide([*admitted, *work.finding.extracted])
            admitted += work.finding.extracted
        except Failure as failure:
            if failure.error.code not in (ERROR_CODE_INCONSISTENT, ERROR_CODE_INVALID):
                raise
            refuted.append(work)
    return decision, refuted
