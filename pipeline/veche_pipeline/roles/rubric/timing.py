"""Time: memories that answer for different times do not dispute each other."""

from collections.abc import Sequence
from datetime import datetime

from veche_pipeline.roles.parts import Backed, Part
from veche_pipeline.roles.rubric.conflicts import Settlement, settle
from veche_schemas.v1.result_pb2 import RESOLUTION_RECENCY, TIMING_ASKED


def carry_timings(parts: Sequence[Part]) -> None:
    """The critic builds each quote anew. This gives it the time that code, and never a model, found for it."""
    for part in parts:
        given = (claim for work in part.tries for claim in work.finding.claims if claim.timing)
        timed = {(claim.evidence[0].ref, claim.text): claim for claim in given}
        for backed in part.claims if timed else ():
            quotes = [(each.ref, each.quote) for each in backed.claim.evidence]
            if not backed.is_concluded and (found := next(filter(None, map(timed.get, quotes)), None)):
                backed.claim.timing = found.timing
                backed.claim.as_of.CopyFrom(found.as_of)


def settle_in_time(pairs: Sequence[tuple[Backed, Backed]], now: datetime) -> list[Settlement]:
    """Like `settle`, but a memory that gives way to a later one stays in the answer, with its date."""
    changes = [pair for pair in pairs if _is_a_change(*pair)]
    settlements = settle([pair for pair in pairs if pair not in changes], now)
    for settlement in settle([pair for pair in changes if not any(each.is_concluded for each in pair)], now):
        winner, loser = settlement.conflict.claims
        if winner.timing == TIMING_ASKED != loser.timing and settlement.dropped != settlement.sides:
            is_later = settlement.conflict.resolution == RESOLUTION_RECENCY
            settlements.append(Settlement(settlement.conflict, sides=(), dropped=()) if is_later else settlement)
    return settlements


def _is_a_change(one: Backed, other: Backed) -> bool:
    ours, theirs = one.claim, other.claim
    if any(each.timing > TIMING_ASKED for each in (ours, theirs)):
        return all(each.claim.timing or each.is_concluded for each in (one, other))
    return bool(ours.timing and theirs.timing) and ours.as_of != theirs.as_of
