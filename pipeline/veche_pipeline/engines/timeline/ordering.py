"""Says which of several answers leads, and how each of the others stands to it. It takes values and returns values."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from veche_pipeline.engines.timeline.statements import DatedStatement
from veche_pipeline.engines.timeline.wording import Pair
from veche_pipeline.text import terms
from veche_pipeline.text.asked_time import AskedTime
from veche_schemas.v1.result_pb2 import TIMING_ASKED, TIMING_EARLIER, TIMING_LATER, Timing

Timed = dict[DatedStatement, Timing.ValueType]

_MOST_IN_BACKGROUND = 3
_CLOCK_SKEW = timedelta(minutes=5)


def in_time_order(question: str, asked: AskedTime, answers: Sequence[DatedStatement], now: datetime) -> Timed:
    """The leader first, then those that hold beside it, then the nearest in time. Each wording comes once."""
    leader = _leader(asked, sorted(answers, key=lambda each: each.order), now)
    timed, wordings = {leader: TIMING_ASKED}, {leader.text}
    background: Timed = {}
    for other in sorted(answers, key=lambda each: abs(each.as_of - leader.as_of)):
        if other.text in wordings:
            continue
        wordings.add(other.text)
        if _holds_too(question, asked, leader, other):
            timed[other] = TIMING_ASKED
        elif not asked.periods or other.is_of(asked.periods):
            background[other] = TIMING_EARLIER if other.order < leader.order else TIMING_LATER
    return timed | dict(list(background.items())[:_MOST_IN_BACKGROUND])


def _leader(asked: AskedTime, answers: Sequence[DatedStatement], now: datetime) -> DatedStatement:
    """As in a write, the more trusted beats the later, and what is dated in the future beats nothing."""
    until = datetime.combine(asked.span.end, time(), UTC) if asked.span else now + _CLOCK_SKEW
    so_far = [each for each in answers if each.as_of < until] or [answers[0]]
    if asked.order == "first":
        return so_far[0]
    if asked.order == "previous":
        named = set(terms(asked.phrases[-1]))  # "Before I moved to Paris".
        successor = max(range(len(so_far)), key=lambda at: (len(named & so_far[at].terms), at))
        return so_far[max(successor - 1, 0)]
    # "The budget for 2025" is not replaced by a later word on the budget.
    naming = [each for each in so_far if any(named.period in asked.periods for named in each.named)]
    if all(each.is_event for each in so_far):  # One event does not dispute another.
        return (naming or so_far)[-1]
    return max(reversed(naming or so_far), key=lambda each: each.source.trust)


def _holds_too(question: str, asked: AskedTime, leader: DatedStatement, other: DatedStatement) -> bool:
    if other.order == leader.order:
        return True
    if asked.order != "latest" or other.order > leader.order:
        return False
    if asked.periods and leader.is_event and other.is_event:
        return other.is_of(asked.periods) and not asked.wants_one
    return not (asked.wants_one and other.is_event) and Pair(question, leader, other).both_hold
