"""What both sides are given: a plant's maintenance notes, and questions that no cache has seen."""

import itertools
import random
import uuid

from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.task_pb2 import ROUTE_TEAM, Task

MEMORIES = 1000
CALLS_PER_TASK = 6

_MACHINES = ("pump", "boiler", "conveyor", "compressor", "crane", "freezer", "lathe", "press", "turbine", "mixer")
_PARTS = ("seal", "bearing", "belt", "valve", "filter", "motor", "sensor", "gasket", "cable", "fuse")
_PEOPLE = ("Ana", "Bo", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana")
_MONTHS = ("January", "March", "April", "June", "August", "October", "December")


class Work:
    def __init__(self) -> None:
        self._chance = chance = random.Random(1)
        self._machines = [f"{_MACHINES[n % len(_MACHINES)]} {100 + n}" for n in range(MEMORIES)]
        self._serial = itertools.count(10_000)
        note = "The {1} of {0} was replaced by {2} in {3}."
        self.notes = [note.format(each, *map(chance.choice, (_PARTS, _PEOPLE, _MONTHS))) for each in self._machines]

    def remember(self) -> MemoryCommand:
        memories = [{"user": "ana", "kind": "fact", "source": "user", "text": text} for text in self.notes]
        return from_dict({"tenant": "plant", "add": {"memories": memories}}, MemoryCommand)

    def questions(self, count: int) -> list[str]:
        return [
            f"What was replaced in {self._chance.choice(self._machines)} (request {next(self._serial)})?"
            for _ in range(count)
        ]

    def team_tasks(self, count: int) -> list[Task]:
        return [Task(tenant="plant", user="ana", question=each, route=ROUTE_TEAM) for each in self.questions(count)]

    def rule_tasks(self, count: int, *, tenant: str = "plant") -> list[Task]:
        """Tickets for the support team, each about individuals of its own."""
        tasks = []
        for _ in range(count):
            ticket, customer = f"ticket-{uuid.uuid4().hex[:12]}", f"customer-{next(self._serial)}"
            task = Task(id=ticket, tenant=tenant, ask=[f"priority({ticket}, ?p)"])
            task.facts.add(subject=ticket, predicate="a", object="Outage")
            task.facts.add(subject=ticket, predicate="raisedBy", object=customer)
            task.facts.add(subject=customer, predicate="a", object="VipCustomer")
            tasks.append(task)
        return tasks
