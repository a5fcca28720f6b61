"""Writeback: applies the memories that synthesis proposed. The write policy has the last word on each."""

from datetime import UTC

from veche_pipeline.steps.step import Step
from veche_schemas.v1.envelope_pb2 import Outcome


async def write_back(step: Step) -> Outcome:
    """Safe to repeat: a memory's id derives from its task's, and takes effect once."""
    proposed = step.envelope.remembrance.memories
    sent_at = step.brief.sent_at.ToDatetime(UTC)
    writer = step.services.memory_writer
    assert writer, "the sandbox ends a task before its writeback"
    return Outcome(receipts=await writer.add(proposed, team=step.team, sent_at=sent_at))
