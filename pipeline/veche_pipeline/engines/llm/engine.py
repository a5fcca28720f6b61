"""The engine that asks a language model. The model advises: all that it returns is checked, here or by the critic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from google.protobuf.struct_pb2 import Struct

from veche_pipeline.engines.llm import material
from veche_pipeline.engines.llm.conversation import Conversation
from veche_pipeline.engines.llm.extracted_facts import check_extracted, overruled_claims
from veche_pipeline.engines.llm.prompts import MOST_OBJECTIONS, MOST_PROPOSALS
from veche_pipeline.engines.llm.replies import (
    Composition,
    CriticReply,
    CriticReplyWithFacts,
    Plan,
    ProposedMemory,
    Report,
    ReportWithFacts,
)
from veche_pipeline.steps.engine import Draft, Opinion
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import terms
from veche_schemas.v1.critique_pb2 import CONCERN_CONFLICT, Concern, Objection
from veche_schemas.v1.envelope_pb2 import Assignment, Finding
from veche_schemas.v1.memory_pb2 import Kind, Memory
from veche_schemas.v1.result_pb2 import Claim, Evidence
from veche_schemas.v1.task_pb2 import ROUTE_SINGLE

_LONGEST_OBJECTION = 500


@dataclass(frozen=True)
class LlmEngine:
    agent: Agent

    async def plan(self, step: Step) -> Sequence[Assignment]:
        plan = await Conversation(step, self.agent, await material.for_planner(step, self.agent)).reply(Plan)
        return [Assignment(question=part.question, agent=part.agent) for part in plan.parts]

    async def investigate(self, step: Step, assignment: Assignment) -> Finding:
        conversation = Conversation(step, self.agent, await material.for_specialist(step, self.agent, assignment))
        report = await conversation.reply(Report, partial(check_extracted, step, self.agent))
        finding = conversation.toolbox.gathered
        finding.by_model, finding.short_answer = True, report.short_answer
        for claim in report.claims[: self.agent.output.claims]:
            evidence = [Evidence(ref=each.ref, quote=each.quote) for each in claim.evidence]
            finding.claims.add(text=claim.text, evidence=evidence, working=claim.working)
        if step.brief.route == ROUTE_SINGLE:
            finding.proposals.extend(_proposals(report.memories))
        if isinstance(report, ReportWithFacts):
            finding.extracted.extend(statement.fact() for statement in report.facts)
        return finding

    async def object_to(self, step: Step, claims: Sequence[Claim], short_answers: Sequence[str] = ()) -> Opinion:
        data = material.for_critic(step, self.agent, claims, short_answers)
        review = await Conversation(step, self.agent, data).reply(CriticReply)
        objections = [
            Objection(
                concern=Concern.Value(f"CONCERN_{objection.concern.upper()}"),
                detail=objection.detail[:_LONGEST_OBJECTION],
                # A miscounted objection is still no approval.
                claim=objection.claim if objection.claim <= len(claims) else 0,
            )
            for objection in review.objections
        ]
        if isinstance(review, CriticReplyWithFacts):
            translations = [each for each in review.facts if 1 <= each.claim <= len(claims)]
            objections += [
                Objection(concern=CONCERN_CONFLICT, detail="Put as facts, it contradicts the rules.", claim=number)
                for number in await overruled_claims(step, self.agent, translations)
            ]
        # A full list may have had no room for an objection, so it approves nothing.
        is_full = len(review.objections) >= MOST_OBJECTIONS
        return Opinion(objections, reviewed=[] if is_full else [shown["number"] for shown in data["claims"]])

    async def compose(self, step: Step, claims: Sequence[Claim], objection: str = "") -> Draft:
        data = material.for_synthesis(step, self.agent, claims, objection)
        composition = await Conversation(step, self.agent, data).reply(Composition)
        output = None
        if composition.output is not None:
            output = _grounded(step, claims, composition.output.model_dump(by_alias=True))
        proposals = _proposals(composition.memories)
        return Draft(composition.answer, output, proposals, composition.short_answer, composition.working)


def _proposals(proposed: Sequence[ProposedMemory]) -> list[Memory]:
    return [
        Memory(kind=Kind.Value(f"KIND_{proposal.kind.upper()}"), key=proposal.key, text=proposal.text)
        for proposal in proposed[:MOST_PROPOSALS]
    ]


def _grounded(step: Step, claims: Sequence[Claim], values: Mapping[str, Any]) -> Struct:
    """Leaves out free text with a word that neither the question nor the claims have. Opinions need `choices`."""
    quotes = (evidence.quote for claim in claims for evidence in claim.evidence)
    known = set(terms(" ".join([step.brief.task.question, *(claim.text for claim in claims), *quotes])))
    output = Struct()
    for name, value in values.items():
        texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
        if step.team.config.output[name].choices or all(known.issuperset(terms(text)) for text in texts):
            output[name] = value
    return output
