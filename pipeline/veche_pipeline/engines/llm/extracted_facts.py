"""Puts a model's facts before the reasoner. The model advises, and the rules decide."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from veche_pipeline.engines.llm.replies import BadReply, ClaimFact, Report, ReportWithFacts, Statement
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT

_CONTRADICTION = (
    "These facts contradict the rules or what is known. The rules are binding, so leave out what they deny."
)


async def check_extracted(step: Step, agent: Agent, report: Report) -> None:
    """Raises BadReply, with the reasoner's verdict, unless the report's facts may join the task's own."""
    if not isinstance(report, ReportWithFacts) or not report.facts:
        return
    for statement in report.facts:
        if (name := statement.object if statement.predicate == "a" else statement.predicate) not in agent.output.facts:
            raise BadReply(f"facts: {name!r} is not yours to assert. Use only {', '.join(agent.output.facts)}.")
    if fault := await _verdict(step, agent, report.facts):
        raise BadReply(fault)


async def overruled_claims(step: Step, agent: Agent, translations: Sequence[ClaimFact]) -> list[int]:
    """The numbers of the claims whose facts the rules deny. A translation that is not valid proves nothing."""
    by_claim = defaultdict(list)
    for translation in translations:
        by_claim[translation.claim].append(translation)
    return [number for number, facts in by_claim.items() if await _verdict(step, agent, facts) == _CONTRADICTION]


async def _verdict(step: Step, agent: Agent, statements: Sequence[Statement]) -> str:
    """What is wrong with the statements, if anything. Recorded, since memory may have changed by a replay."""
    facts = [statement.fact() for statement in statements]

    async def ask() -> bytes:
        try:
            step.team.ontology.validate(facts)
            await step.services.memories.decide(step.brief.task, team=step.team, extracted=facts, asks=())
        except Invalid as invalid:
            return str(invalid).encode()
        except Failure as failure:
            # The clash itself may name memories that this agent cannot read.
            clashed = failure.error.code == ERROR_CODE_INCONSISTENT
            return (
                _CONTRADICTION if clashed else "These facts have more consequences than the rules may draw."
            ).encode()
        return b""

    digest = hashlib.sha256("".join(statement.model_dump_json() for statement in statements).encode()).hexdigest()
    return (await step.journal.once(f"{agent.name}/facts/{digest[:16]}", ask)).decode()
