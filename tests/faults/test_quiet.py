import pytest

from tests.faults.quiet import SLOW, Period, Timing, check_timings

PERIODS = [Period("flood", 0, is_outage=False), Period("crash", 100, is_outage=True), Period("calm", 200, False)]
USUAL = [Timing("usual", at, at + 1, answered=True) for at in range(5)]


@pytest.mark.parametrize(
    ("sent_at", "ended_at", "slow"),
    [(50, 60, 0), (50, 61, 1), (150, 250, 0), (95, 250, 0), (80, 250, 1), (200, 211, 1)],
)
def test_an_outage_excuses_only_the_time_from_its_start(sent_at, ended_at, slow):
    _, faults = check_timings([*USUAL, Timing("late", sent_at, ended_at, answered=True)], PERIODS)
    assert faults[SLOW] == slow
