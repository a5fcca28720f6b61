"""What a careless tenant sends. None of it may stop a worker, and each message must get an error or a dead letter."""

import json

from tests.faults import orders
from tests.faults.traffic import addressed, rules_task
from tests.faults.workload import CARELESS
from veche_schemas.json_form import from_dict
from veche_schemas.v1.task_pb2 import Task

# More than VECHE_DEAD_LETTER_LIMIT for each of three workers.
_UNREADABLE = 400
_INVALID = 50
# Every way of choosing four of the customers is tried, and none fits.
_EXPLOSIVE = 'Customer(?a) ^ Customer(?b) ^ Customer(?c) ^ Customer(?d) ^ swrlb:stringConcat("x", ?a, ?b, ?c, ?d)'


def careless_messages(load):
    counts = {_without_id: _UNREADABLE, _bad_event: _INVALID, _bad_task: _INVALID, _explosive: 1}
    messages = [each for make, count in counts.items() for each in load.some(count, make, CARELESS)]
    return load.chance.sample(messages, len(messages))


def _without_id(load, tenant, n):
    task = from_dict({"tenant": tenant} | rules_task(tenant, n), Task).SerializeToString()
    event = json.dumps({"shop": tenant, "total": n}).encode()
    kinds = [
        *7 * [(load.topics.tasks, task)],
        (orders.EVENTS, event),
        (orders.EVENTS, b"<order/>"),
        (orders.CHANGES, event),
    ]
    return [load.poisoned(*kinds[n % len(kinds)])]


def _bad_event(load, tenant, n):
    load.mistakes.add((tenant, f"o{n}"))
    return [orders.as_event(tenant, f"o{n}", {"customer": "customer1"} | ({"total": "much"} if n % 2 else {}))]


def _bad_task(load, tenant, n):
    faults = {"ask": ["prioritty(?t, ?p)"]}, {"ask": ["priority(?t"]}, {"team": "nobody"}
    return _mistake(load, tenant, n, rules_task(tenant, n) | faults[n % len(faults)])


def _explosive(load, tenant, n):
    facts = [{"subject": f"c{each}", "predicate": "a", "object": "Customer"} for each in range(60)]
    return _mistake(load, tenant, n, {"facts": facts, "ask": [_EXPLOSIVE]})


def _mistake(load, tenant, n, fields):
    load.mistakes.add((tenant, f"t{n}"))
    return [addressed(load, tenant, "tasks", from_dict({"id": f"t{n}"} | fields, Task), key=f"t{n}")]
