"""A Veche input beside a plain consumer with zen-engine, on the same JSON events in one run.

Each side decides an expense claim by the same three rules, stores the event and the decision with its reasons in
PostgreSQL, replies with the event's key and correlation id, and commits. The CPU time of the worker, PostgreSQL and
Kafka counts on both sides. The peer calls zen-engine in its quickest way, `ZenEngine.evaluate` with a static loader.
The slower peer calls `ZenDecision.evaluate`.
"""

import argparse
from collections import Counter, defaultdict
from functools import partial

import uvloop

from benchmarks.events.sides import open_peer, open_veche
from benchmarks.events.work import claims
from benchmarks.throughput.rig import Cost, open_rig

SIDES = {"peer": open_peer, "Veche": open_veche, "slower peer": partial(open_peer, call="decision")}
LONE_EVENTS = 100

say = partial(print, flush=True)


async def main(size: int, turns: int) -> None:
    costs = defaultdict(list)
    async with open_rig() as rig:
        # A shared machine's speed drifts, and a broker gets faster as it runs. So the sides take turns at going first.
        for turn in range(turns):
            events, decisions = claims(size + size // 4 + LONE_EVENTS, seed=turn), {}
            for name in reversed(SIDES) if turn % 2 else SIDES:
                async with SIDES[name](rig) as side:
                    await side.cost(events[size:-LONE_EVENTS])
                    before = await side.stored_bytes()
                    costs[name].append(cost := await side.cost(events[:size]))
                    stored = (await side.stored_bytes() - before) / size
                    lone = 1000 * await side.median_seconds(events[-LONE_EVENTS:])
                    say(f"{name:>11}: {cost}; {stored:,.0f} bytes stored; a lone event {lone:.1f} ms")
                    decisions[name] = await side.decisions()
            assert all(each == decisions["Veche"] for each in decisions.values()), "the sides disagree"
            assert decisions["Veche"].keys() == {(event.key, event.correlation_id) for event in events}
            say("all decided:", dict(Counter(decisions["Veche"].values())))
    totals = {name: Cost.total(each) for name, each in costs.items()}
    for name, total in totals.items():
        say(f"in all, {name}: {total}")
    say("events a second:", ", ".join(f"{name} {each.tasks / each.seconds:,.0f}" for name, each in totals.items()))
    ratios = {name: totals["Veche"].per_cpu_second / each.per_cpu_second for name, each in totals.items()}
    say(f"against the slower peer: {ratios['slower peer']:.2f}")
    say(f"rules like-for-like ratio: {ratios['peer']:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.events", description=__doc__)
    parser.add_argument("--size", type=int, default=30_000, help="events in each turn")
    parser.add_argument("--turns", type=int, default=4)
    options = parser.parse_args()
    uvloop.run(main(options.size, options.turns))
