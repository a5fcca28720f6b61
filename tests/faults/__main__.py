"""Drives tasks and memory writes through real Kafka and Postgres while breaking them, and checks what came out."""

import argparse
import logging
import sys
import tempfile
from functools import partial
from pathlib import Path

import uvloop

from tests.faults.harness import run

parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
parser.add_argument("--size", type=int, default=10_000, help="how many tasks and memory writes")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--rounds", type=int, default=3, help="how often each kind of fault strikes")
parser.add_argument("--without-ledger", action="store_true", help="disable the ledger, to see the checker fail")
parser.add_argument("--keep", type=Path, help="a new folder in which to leave the data and the logs")
options = parser.parse_args()
logging.disable()  # The harness's own clients would report each fault that it causes.

with tempfile.TemporaryDirectory(prefix="veche-faults-") as scratch:
    plan = {"size": options.size, "seed": options.seed, "rounds": options.rounds, "ledger": not options.without_ledger}
    seen, faults = uvloop.run(run(options.keep or Path(scratch), **plan, say=partial(print, flush=True)))
for counts in (seen, faults):
    print()
    for name, count in counts.items():
        print(f"{name}: {count}")
sys.exit(any(faults.values()))
