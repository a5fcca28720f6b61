"""Runs `veche` on an input just under each stated limit, and one over it. A cap or a wrong outcome is a failure."""

import argparse
import asyncio
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.limits.capped import Cap, run_capped
from benchmarks.limits.cases import LIMITS, Limit
from veche_pipeline.database.embedded import embedded_postgres

REFUSAL = Cap(cpu_seconds=8, megabytes=700)


def holds(limit: Limit, side: str, data: Path) -> bool:
    """Tries one side of the limit, and prints its row."""
    under = side == "under"
    size, expected, cap = (limit.under, limit.accepted, limit.cap) if under else (limit.over, limit.refused, REFUSAL)
    with tempfile.TemporaryDirectory(dir=data.parent) as folder:
        run = run_capped(limit.command(Path(folder), size), cap, folder=Path(folder), data=data)
    right = bool(re.search(expected, run.output)) and run.status >= 0 and "Traceback" not in run.output
    outcome = f"KILLED: {run.killed_for}" if run.killed_for else "as stated" if right else "WRONG"
    print(f"{limit.name:<24}{side:<7}{size:>12,}{run.cpu_seconds:>8.1f}{run.megabytes:>9,.0f}  {outcome}", flush=True)
    if not right:
        print(f"  expected {expected!r} in: {run.output[:300]} ... {run.output[-500:]}", file=sys.stderr)
    return right and not run.killed_for


async def all_hold(limits: Sequence[Limit]) -> bool:
    print(f"{'limit':<24}{'side':<7}{'size':>12}{'CPU s':>8}{'peak MB':>9}  outcome")
    with tempfile.TemporaryDirectory(prefix="veche-limits-") as scratch:
        data = Path(scratch, "data")
        async with embedded_postgres(data / "postgres"):  # Held open, so that no command has to start it.
            sides = [(limit, side) for limit in limits for side in ("under", "over")]
            return all([await asyncio.to_thread(holds, limit, side, data) for limit, side in sides])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the limits whose name has one of these")
    words = [word.lower() for word in parser.parse_args().words] or [""]
    if not (chosen := [limit for limit in LIMITS if any(word in limit.name.lower() for word in words)]):
        parser.error(f"the limits are: {', '.join(limit.name for limit in LIMITS)}")
    sys.exit(not asyncio.run(all_hold(chosen)))
