"""The tools that every team can list: search memory, search documents, and ask the rules."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Annotated

from pydantic import Field

from veche_ontology.proofs import as_sentences
from veche_pipeline.documents.nearest import nearest_passages
from veche_pipeline.engines.llm.replies import Statement
from veche_pipeline.engines.llm.views import show_conclusion, show_document, show_memory, show_violation
from veche_pipeline.steps.sources import readable
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import words
from veche_pipeline.tools.definition import ToolContext, tool
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.rules_pb2 import ORIGIN_MEMORY, ORIGIN_ONTOLOGY, ORIGIN_TASK, ProofStep
from veche_schemas.v1.task_pb2 import Task

_SEARCH_TOKENS = 1000
_PROOFS_SHOWN = 3
_STATED = (ORIGIN_TASK, ORIGIN_MEMORY, ORIGIN_ONTOLOGY)
_PREDICATE = re.compile(r"(?:\bnot )?[\w:.-]{1,200} ?\(")

Query = Annotated[str, Field(min_length=1, max_length=2000)]


@dataclass(frozen=True)
class AgentContext(ToolContext):
    """Who calls a built-in tool. It sets what the tool may read, and the model has no say in it."""

    step: Step
    agent: Agent


@dataclass(frozen=True)
class Found:
    shown: object
    memories: Sequence[Memory] = ()  # Claims may cite these.
    citable: str = ""  # Claims may cite this.
    read: Sequence[str] = ()  # The ids of the memories behind it.


@tool
async def search_memory(caller: AgentContext, query: Query) -> Found:
    """Searches what is remembered about this user and their organisation."""
    step, task = caller.step, caller.step.brief.task
    scoped = Task(tenant=task.tenant, user=task.user, project=task.project, session=task.session, question=query)
    selection = await step.services.memories.select(
        scoped, team=step.team, clearance=caller.agent.reads.sensitivity, sent_at=step.brief.sent_at.ToDatetime(UTC)
    )
    memories = readable(caller.agent, selection.memories)
    return Found([*map(show_memory, memories)], memories=memories, read=[memory.id for memory in memories])


@tool
async def search_documents(caller: AgentContext, query: Query) -> Found:
    """Searches the full text of the task's documents by keywords. Use it when you were given only passages of them."""
    documents = caller.step.brief.task.documents
    passages = await asyncio.to_thread(nearest_passages, documents, query, tokens=_SEARCH_TOKENS)
    return Found([*map(show_document, passages)])


@tool
async def ask_rules(
    caller: AgentContext,
    asks: Annotated[list[Query], Field(max_length=10)],
    suppose: Annotated[Sequence[Statement], Field(max_length=100)] = (),
) -> Found:
    """Asks the team's rules, whose verdict is binding. Use only names from the vocabulary.

    An ask is a pattern, such as `Bird(?x) ^ livesIn(?x, kenya)`, or a general claim, such as `Bird(?x) -> Flier(?x)`.
    `suppose` adds facts for this call alone.
    """
    step = caller.step
    decision = await step.services.memories.decide(
        step.brief.task,
        team=step.team,
        extracted=[statement.fact() for statement in suppose],
        asks=asks,
        clearance=caller.agent.reads.sensitivity,
    )
    verdict = decision.verdict
    shown = {
        "conclusions": [*map(show_conclusion, verdict.conclusions)],
        "violations": [*map(show_violation, verdict.violations)],
    }
    proofs = [
        answer.proof
        for conclusion in verdict.conclusions
        for answer in conclusion.answers[:_PROOFS_SHOWN]
        if not suppose and not _echoes(conclusion.ask, answer.proof)
    ]
    citable = "\n".join(sentence for proof in proofs for sentence in as_sentences(proof))
    return Found(shown, citable=citable, read=decision.memory_ids)


def _echoes(ask: str, proof: Sequence[ProofStep]) -> bool:
    """Whether the model put words of its own into the proof, as in "Nothing shows Bird(refunds_are_free)"."""
    chosen = {word for word in words(_PREDICATE.sub(" ", ask)) if len(word) > 1 or word.isdigit()}
    stated = {word for step in proof if step.origin in _STATED for word in words(step.fact)}
    shown = {word for step in proof for word in words(_PREDICATE.sub(" ", step.fact))}
    return '"' in ask or not chosen & shown <= stated


BUILT_IN = {each.name: each for each in (search_memory, search_documents, ask_rules)}
