"""The part of a task that one agent is shown, as its contract allows.

What tasks share comes first and the question last, so that an endpoint can reuse its work on the prefix.
"""

import asyncio
from collections.abc import Sequence

from veche_pipeline.documents.nearest import nearest_passages
from veche_pipeline.engines.llm.views import (
    FACTS_SHOWN,
    day_of,
    show_claim,
    show_conclusion,
    show_document,
    show_fact,
    show_memory,
    show_origin,
    show_violation,
)
from veche_pipeline.models.chat.request import Json
from veche_pipeline.steps.sources import readable
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import estimate_tokens
from veche_schemas.enums import short_name
from veche_schemas.v1.envelope_pb2 import Assignment, Remembrance
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, KIND_PREFERENCE, Memory
from veche_schemas.v1.result_pb2 import Claim
from veche_schemas.v1.rules_pb2 import ProofStep
from veche_schemas.v1.task_pb2 import Document

_TITLES_SHOWN = 50
_VIOLATIONS_SHOWN = 50


async def for_planner(step: Step, agent: Agent) -> Json:
    brief = step.brief
    return {
        "documents": [(document.title or document.text)[:200] for document in brief.task.documents[:_TITLES_SHOWN]],
        "memories": [*map(show_memory, readable(agent, brief.memories))],
        "earlier_tasks_of_this_type": await _precedents(step, agent) if brief.task.type else [],
        **_common(step, agent),
    }


async def _precedents(step: Step, agent: Agent) -> list[str]:
    async def fetch() -> bytes:
        episodes = readable(agent, await step.services.memories.precedents(step.brief.task, team=step.team))
        step.journal.read([episode.id for episode in episodes])
        return Remembrance(memories=episodes).SerializeToString()

    episodes = Remembrance.FromString(await step.journal.once(f"{agent.name}/precedents", fetch)).memories
    step.journal.read([episode.id for episode in episodes])
    return [episode.text for episode in episodes]


async def for_specialist(step: Step, agent: Agent, assignment: Assignment) -> Json:
    documents, room = [*step.brief.task.documents], agent.reads.document_tokens
    if abridged := sum(estimate_tokens(each.title) + estimate_tokens(each.text) for each in documents) > room:
        query = " ".join([assignment.question, *assignment.leads])
        documents = await asyncio.to_thread(nearest_passages, documents, query, tokens=room)
    return {
        "documents": [*map(show_document, documents)],
        "documents_are_only_passages": abridged,
        "memories": [*map(show_memory, readable(agent, step.brief.memories))],
        **_common(step, agent),
        "assignment": assignment.question,
        "leads": [*assignment.leads],
        "passed_so_far": numbered(step, agent, assignment.known),
        "disputed": numbered(step, agent, assignment.disputed),
        "objections": [
            {"concern": short_name(each, "concern"), "detail": each.detail} for each in assignment.objections
        ],
        "tried": [{"agent": attempt.agent, "outcome": attempt.outcome} for attempt in assignment.tried],
        "earlier_tasks_of_this_type": await _precedents(step, agent)
        if assignment.tried and step.brief.task.type
        else [],
    }


def for_critic(step: Step, agent: Agent, claims: Sequence[Claim], short_answers: Sequence[str]) -> Json:
    """No documents: a claim must follow from the quotes that the asker will see."""
    constraints = [memory for memory in readable(agent, step.brief.memories) if memory.kind == KIND_CONSTRAINT]
    carried = {number: {"short_answer": text} for number, text in enumerate(short_answers, 1) if text}
    return {
        "constraints": [each.text for each in constraints],
        **_common(step, agent),
        "claims": [shown | carried.get(shown["number"], {}) for shown in numbered(step, agent, claims)],
    }


def for_synthesis(step: Step, agent: Agent, claims: Sequence[Claim], objection: str) -> Json:
    memories = readable(agent, step.brief.memories)
    return {
        "constraints": [memory.text for memory in memories if memory.kind == KIND_CONSTRAINT],
        "preferences": [memory.text for memory in memories if memory.kind == KIND_PREFERENCE],
        "remembered": [memory.text for memory in memories if memory.kind not in (KIND_CONSTRAINT, KIND_PREFERENCE)],
        **_common(step, agent),
        "claims": numbered(step, agent, claims),
        "objection_to_your_last_answer": objection,
    }


def numbered(step: Step, agent: Agent, claims: Sequence[Claim]) -> list[Json]:
    """Leaves out claims that quote a memory which the agent may not read. The others keep their numbers."""
    if not claims:
        return []
    fetched = [memory for envelope in step.history for memory in envelope.finding.memories]
    closed = {memory.id for memory in (*step.brief.memories, *fetched) if not agent.reads.allows(memory)}
    cited = {evidence.ref for claim in claims for evidence in claim.evidence}
    sources: list[Document | Memory] = [*step.brief.task.documents, *step.brief.memories, *fetched]
    origins = {source.id: show_origin(source) for source in sources if source.id in cited}
    return [
        {"number": number, **show_claim(claim, origins)}
        for number, claim in enumerate(claims, 1)
        if not any(evidence.ref in closed for evidence in claim.evidence)
    ]


def _common(step: Step, agent: Agent) -> Json:
    brief = step.brief

    def may_see(proofs: Sequence[Sequence[ProofStep]]) -> bool:
        """Intake ran the rules, and wrote earlier answers, at the team's clearance, which may be above the agent's."""
        return cleared or not any(proof_step.memory_id for proof in proofs for proof_step in proof)

    cleared = agent.reads.sensitivity >= step.team.config.memory.highest_sensitivity
    conclusions = [each for each in brief.conclusions if may_see([each.refutation, *(a.proof for a in each.answers)])]
    violations = [each for each in brief.violations[:_VIOLATIONS_SHOWN] if may_see([each.proof])]
    return {
        "today": day_of(brief.sent_at),
        "asker": brief.task.user,
        "earlier_turns": [
            {"question": turn.question, "answer": turn.answer if cleared else ""} for turn in brief.turns
        ],
        "facts": [*map(show_fact, brief.task.facts[:FACTS_SHOWN])],
        "decided": dict(step.ruled_output) if cleared else {},
        "rules": [*map(show_conclusion, conclusions), *map(show_violation, violations)],
        "question": brief.task.question,
    }
