"""Says which day a "tomorrow" meant. A quote keeps its words, and would otherwise seem to count from today."""

from collections.abc import Iterator, Sequence

from google.protobuf.timestamp_pb2 import Timestamp

from veche_pipeline.steps.step import Step
from veche_pipeline.text.dates import day_meant, relative_times
from veche_schemas.v1.result_pb2 import Claim, Evidence


def date_notes(step: Step, claims: Sequence[Claim]) -> list[str]:
    """A sentence for each relative time in the question or a quote that was said on another day than the task's."""
    notes = []
    for phrase, origin, moment in _relative_times(step, claims):
        if (day := moment.ToDatetime().date()) != step.brief.accepted_at.ToDatetime().date():
            meant = day_meant(phrase, day)
            meaning = f"means {meant}" if meant else "counts from that day"
            notes.append(f'{origin} on {day}, so "{phrase}" {meaning}.')
    return list(dict.fromkeys(notes))


def _relative_times(step: Step, claims: Sequence[Claim]) -> Iterator[tuple[str, str, Timestamp]]:
    """Each with where it comes from, and when."""
    for phrase in relative_times(step.brief.task.question):
        yield phrase, "The task was sent", step.brief.sent_at
    for claim in claims:
        for evidence in claim.evidence:
            for phrase in relative_times(evidence.quote):
                yield phrase, *_origin(step, evidence)


def _origin(step: Step, evidence: Evidence) -> tuple[str, Timestamp]:
    fetched = (memory for sent in step.history for memory in sent.finding.memories)
    for memory in (*step.brief.memories, *fetched):
        if memory.id == evidence.ref and evidence.quote in memory.text:
            return f"The memory {memory.id} was noted", memory.observed_at
    if any(document.id == evidence.ref for document in step.brief.task.documents):
        return "The task was sent", step.brief.sent_at
    return "A tool was called", step.brief.accepted_at
