"""What an answered task proposes to remember: its episode, and the keyed memories that its input supports."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import check_support
from veche_pipeline.roles.parts import Part, is_concluded
from veche_pipeline.steps.step import Step
from veche_pipeline.text import sentences
from veche_pipeline.text.dates import relative_times
from veche_pipeline.text.questions import is_question
from veche_schemas.v1.memory_pb2 import (
    KIND_EPISODE,
    KIND_FACT,
    KIND_PREFERENCE,
    KIND_PROCEDURE,
    SOURCE_MODEL,
    SOURCE_OPERATOR,
    Kind,
    Memory,
)
from veche_schemas.v1.result_pb2 import Claim

MOST_PROPOSALS = 8
_LONGEST_KEY = 100
_EPISODE_CHARACTERS = 600  # For each of the question, the plan and the answer.


@dataclass(frozen=True)
class CheckedProposals:
    memories: Sequence[Memory] = ()
    unsupported: int = 0


async def vet(step: Step, proposals: Sequence[Memory], claims: Sequence[Claim]) -> CheckedProposals:
    """A proposal must follow from what the user stated or from the claims that passed and their quotes.

    One that has no usable key, or only repeats a recalled memory, is left out without counting against the task.
    """
    recalled = step.envelope.memory_ids
    kept: dict[str, Memory] = {}
    unsupported = 0
    for proposal in proposals[:MOST_PROPOSALS]:
        support = await check_support(proposal.text, _inputs(step, proposal.kind, claims), step.services.models.nli)
        if not support.holds:
            unsupported += proposal.text not in (memory.text for memory in step.brief.memories)
            continue
        memory = Memory(kind=proposal.kind, key=proposal.key, text=support.wording(proposal.text))
        refs = {ref for source, _ in support.places for ref in _refs_behind(source, claims)}
        derived_from = sorted(refs.intersection(recalled))
        # Under this task's date, a recalled "tomorrow" would mean another day.
        adds_nothing = derived_from and (len(refs) == 1 or relative_times(memory.text))
        if 0 < len(memory.key) <= _LONGEST_KEY and not adds_nothing:
            kept.setdefault(memory.key, _from_task(step, memory, f"key {memory.key}", derived_from))
    return CheckedProposals(list(kept.values()), unsupported)


def _inputs(step: Step, kind: Kind.ValueType, claims: Sequence[Claim]) -> list[SourceText]:
    """Only the user can say what they prefer. Only an operator can teach a procedure, since one can become active."""
    task = step.brief.task
    stated = "\n\n".join(sentence for sentence in sentences(task.question) if not is_question(sentence))
    user = SourceText("", f"The user {task.user} says", stated)
    quotes = [SourceText(evidence.ref, "", evidence.quote) for claim in claims for evidence in claim.evidence]
    operators = {document.id for document in task.documents if document.source == SOURCE_OPERATOR}
    taught = [quote for quote in quotes if quote.ref in operators]
    conclusions = [SourceText("", "", claim.text) for claim in claims if is_concluded(claim)]
    return {KIND_PREFERENCE: [user], KIND_FACT: [user, *quotes, *conclusions], KIND_PROCEDURE: taught}.get(kind, [])


def _refs_behind(source: SourceText, claims: Sequence[Claim]) -> list[str]:
    """A conclusion comes from all that it quotes, so that erasing any of that reaches what is remembered of it."""
    concluded = [claim for claim in claims if is_concluded(claim) and claim.text == source.text]
    return [evidence.ref for claim in concluded for evidence in claim.evidence] or [source.ref]


def episode(step: Step, parts: Sequence[Part], answer: str, *, read: Sequence[str]) -> Memory:
    """It informs the planning of later tasks of the same type."""
    plan = "; ".join(f"{part.latest.agent.name}: {part.question}" for part in parts)
    lines = {"Asked": step.brief.task.question, "Plan": plan, "Answered": answer}
    text = "\n".join(f"{label}: {line[:_EPISODE_CHARACTERS]}" for label, line in lines.items())
    return _from_task(step, Memory(kind=KIND_EPISODE, key=step.brief.task.type, text=text), "episode", read)


def _from_task(step: Step, memory: Memory, name: str, derived_from: Sequence[str]) -> Memory:
    task = step.brief.task
    memory.id = "task-" + hashlib.sha256(f"{task.id}\0{name}".encode()).hexdigest()[:24]
    memory.tenant, memory.user, memory.project, memory.session = task.tenant, task.user, task.project, task.session
    memory.source, memory.task_id = SOURCE_MODEL, task.id
    memory.observed_at.CopyFrom(step.brief.sent_at)
    memory.derived_from.extend(derived_from)
    return memory
