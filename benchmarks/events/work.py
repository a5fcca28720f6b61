"""Expense claims, as a service would send them."""

import json
import random
import uuid
from typing import NamedTuple


class Event(NamedTuple):
    key: bytes
    value: bytes
    correlation_id: bytes


def claims(count: int, *, seed: int) -> list[Event]:
    chance, events = random.Random(seed), []
    for _ in range(count):
        id_, employee = (str(uuid.UUID(int=chance.getrandbits(128))), f"e{chance.randrange(5000)}")
        lines = [
            {"amount": round(chance.lognormvariate(4.5, 1.3), 2), "category": chance.choice(("meal", "taxi", "hotel"))}
            for _ in range(chance.randint(1, 3))
        ]
        claim = {"claimId": id_, "employee": {"id": employee, "grade": chance.randint(1, 7)}, "lines": lines}
        if chance.random() < 0.2:
            claim["approver"] = {"id": f"e{chance.randrange(100)}"}
        events.append(Event(employee.encode(), json.dumps(claim).encode(), b"%016x" % chance.getrandbits(64)))
    return events
