"""Says when a quote was so, and which day its "tomorrow" meant. It would otherwise seem to speak of today."""

from collections.abc import Iterator, Sequence

from google.protobuf.timestamp_pb2 import Timestamp

from veche_pipeline.steps.step import Step
from veche_pipeline.text.dates import day_meant, relative_times
from veche_schemas.v1.result_pb2 import TIMING_EARLIER, TIMING_LATER, Claim, Evidence

_BACKGROUND = {TIMING_EARLIER: "Earlier", TIMING_LATER: "Later"}


def is_background(claim: Claim) -> bool:
    """Whether it answers for another time than the one that is asked about."""
    return claim.timing in _BACKGROUND


def with_date(claim: Claim) -> str:
    return f"{claim.text} (as of {claim.as_of.ToDatetime().date()})" if claim.timing else claim.text


def date_notes(step: Step, claims: Sequence[Claim]) -> list[str]:
    """A line for each claim in the background, and for each relative time that was said on another day than today."""
    notes = [f"{_BACKGROUND[claim.timing]}: {with_date(claim)}" for claim in claims if is_background(claim)]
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
