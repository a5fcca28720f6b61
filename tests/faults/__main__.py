"""Drives tasks and memory writes through real Kafka and Postgres while breaking them, and checks what came out."""

import argparse
import logging
import random
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

import uvloop

from tests.faults import harness, receipts
from tests.faults.chaos import schedule

KINDS = sorted(fault.__name__ for fault in schedule(random.Random(), 1))

parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
parser.add_argument("--size", type=int, default=10_000, help="how many tasks and events the ordinary tenants send")
parser.add_argument("--questions", type=float, default=0.25, help="the share of those that need the model")
parser.add_argument("--rate", type=int, default=40, help="how many messages those tenants send a second")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--rounds", type=int, default=2, help="how often each kind of fault strikes")
parser.add_argument("--kinds", nargs="+", choices=KINDS, metavar="KIND", help=f"only these faults: {', '.join(KINDS)}")
parser.add_argument("--claims", type=int, default=2000, help="how many claims, of which ten share each invoice")
parser.add_argument("--only", choices=["delivery", "claims"], help="run one of the two parts")
parser.add_argument("--without-ledger", action="store_true", help="disable the ledger, to see the checker fail")
parser.add_argument("--keep", type=Path, help="a new folder in which to leave the data and the logs")
options = parser.parse_args()
signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
logging.disable()  # The harness's own clients would report each fault that it causes.

say, seen, faults = partial(print, flush=True), {}, {}
with tempfile.TemporaryDirectory(prefix="veche-faults-") as scratch:
    parts = {
        "delivery": partial(
            harness.run,
            size=options.size,
            questions=options.questions,
            rate=options.rate,
            rounds=options.rounds,
            kinds=options.kinds,
            ledger=not options.without_ledger,
        ),
        "claims": partial(receipts.run, count=options.claims, kills=3 * max(1, options.rounds)),
    }
    for name in [options.only] if options.only else parts:
        (folder := (options.keep or Path(scratch)) / name).mkdir(parents=True)
        saw, found = uvloop.run(parts[name](folder, seed=options.seed, say=say))
        seen, faults = seen | saw, faults | found
for counts in (seen, faults):
    print()
    for name, count in counts.items():
        print(f"{name}: {count}")
sys.exit(any(faults.values()))
