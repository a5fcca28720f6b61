import pytest

from tests.faults.quiet import ORDINARY, SLOW, Period, Timing, check_timings

PERIODS = [Period(ORDINARY, 0, is_outage=False), Period("crash", 100, is_outage=True), Period("flood", 200, False)]
USUAL = [Timing("usual", at, at + 1, answered=True) for at in range(5)]


@pytest.mark.parametrize(
    ("sent_at", "ended_at", "slow"),
    [(50, 60, 0), (50, 61, 1), (150, 250, 0), (95, 250, 0), (80, 250, 1), (200, 211, 1)],
)
def test_an_outage_excuses_only_the_time_from_its_start(sent_at, ended_at, slow):
    _, faults = check_timings([*USUAL, Timing("late", sent_at, ended_at, answered=True)], PERIODS)
    assert faults[SLOW] == slow


def test_a_long_flood_does_not_make_its_own_times_usual():
    flooded = [Timing("late", at, at + 11, answered=True) for at in range(200, 220)]
    assert check_timings([*USUAL, *flooded], PERIODS)[1][SLOW] == len(flooded)
