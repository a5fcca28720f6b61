"""What the harness has sent, and so what the checker expects. Every text names its tenant, to show where it belongs."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from veche_schemas.producer import Outgoing
from veche_schemas.topics import Topics

TENANTS = ("acme", "globex", "initech", "umbrella")
BOUND_TENANT = "umbrella"  # It has topics of its own, where its messages claim to be another's.
FLOODING, CARELESS, QUIET = NEIGHBOURS = "flooding", "careless", "quiet"
ERASED_WORD = "forgetmenot"

Name = tuple[str, str]  # A tenant and an id.


def mark(tenant):
    return f"of{tenant}"


@dataclass
class Workload:
    topics: Topics
    chance: random.Random
    numbers: Iterator[int] = field(default_factory=itertools.count)

    tasks: set[Name] = field(default_factory=set)
    questions: list[Name] = field(default_factory=list)
    cancelled: set[Name] = field(default_factory=set)
    judged: set[Name] = field(default_factory=set)
    erased: set[Name] = field(default_factory=set)  # The one task of each erased user.
    writes: set[Name] = field(default_factory=set)
    commands: set[Name] = field(default_factory=set)

    events: set[Name] = field(default_factory=set)
    verdicts: dict[Name, str] = field(default_factory=dict)  # For the second team's tasks and events.
    rows: dict[Name, int] = field(default_factory=dict)  # The table, as it stands after the last change.
    changes: int = 0

    # The tasks and events whose result must be an error, and the keys of the messages that must be dead letters.
    mistakes: set[Name] = field(default_factory=set)
    poison: set[bytes] = field(default_factory=set)

    def poisoned(self, topic, value):
        self.poison.add(key := f"poison{next(self.numbers)}".encode())
        return Outgoing(topic, value, key)

    def some(self, count, make, tenant):
        """`make` takes this workload, a tenant and a new number, and returns messages."""
        return [
            each for made in map(partial(make, self, tenant), itertools.islice(self.numbers, count)) for each in made
        ]
