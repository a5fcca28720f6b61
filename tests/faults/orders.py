"""The second team, which answers a shop's own events from a table that reaches it as Debezium would stream it."""

import json
import time
from collections import defaultdict
from pathlib import Path

from google.protobuf.json_format import Parse

from tests.faults.workload import TENANTS
from veche_schemas.producer import Outgoing
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, Memory
from veche_schemas.v1.result_pb2 import Result

TEAM, FOLDER = "orders", Path(__file__).with_name("orders_team")
EVENTS, CHANGES, REPLIES = TOPICS = "shop.orders", "shop.public.customers", "shop.decisions"

# Orders come from the first kind, whose credit never changes, so each has one right verdict whenever it is decided.
_ORDERING, _CHANGING = 50, 100
_HEADER = "correlation-id"
_BEGAN_MS = int(1000 * time.time()) - 3_600_000


def snapshot(load):
    names = [(tenant, n) for tenant in TENANTS for n in range(_ORDERING)]
    return [_row_event(load, "r", (tenant, f"customer{n}"), _credit(tenant, n)) for tenant, n in names]


def change(load, tenant, n):
    """A row's credit only ever rises, so its stored versions show the order in which its changes were applied."""
    name = tenant, f"prospect{load.chance.randrange(_CHANGING)}"
    if name in load.rows and load.chance.random() < 0.1:
        return [deletion := _row_event(load, "d", name, None), deletion._replace(value=None)]
    return [_row_event(load, "u" if name in load.rows else "c", name, n)]


def event(load, tenant, n):
    load.events.add((tenant, f"o{n}"))
    return [as_event(tenant, f"o{n}", _order(load, tenant, f"o{n}"))]


def as_event(tenant, id_, order):
    value = json.dumps({"shop": tenant, "number": id_} | order).encode()
    return Outgoing(EVENTS, value, f"{tenant}-{id_}".encode(), {_HEADER: f"for-{id_}".encode()})


def facts(load, tenant, id_):
    order = _order(load, tenant, id_)
    return [
        {"subject": id_, "predicate": "placedBy", "object": order["customer"]},
        {"subject": id_, "predicate": "total", "value": order["total"]},
    ]


def _order(load, tenant, id_):
    """Its total is at the credit or just above, so another tenant's row would often give the other verdict."""
    customer, excess = load.chance.randrange(_ORDERING), load.chance.randrange(2)
    load.verdicts[tenant, id_] = "refer" if excess else "accept"
    return {"customer": f"customer{customer}", "total": _credit(tenant, customer) + excess}


def _credit(tenant, customer):
    return 100 * customer + TENANTS.index(tenant)


def _row_event(load, operation, name, credit):
    load.changes += 1
    key, at = {"shop": name[0], "code": name[1]}, _BEGAN_MS + load.changes
    if credit is None:
        row = {"before": key | {"credit": load.rows.pop(name)}, "after": None}
    else:
        row = {"before": None, "after": key | {"credit": credit}}
        load.rows[name] = credit
    source = {"connector": "postgresql", "ts_ms": at, "lsn": load.changes}
    envelope = {"op": operation, "ts_ms": at, "source": source} | row
    return Outgoing(CHANGES, json.dumps(envelope).encode(), json.dumps(key).encode())


async def check_replies(load, deployment):
    """Returns each event's reply, and the faults."""
    replies, copies, misaddressed = {}, defaultdict(set), 0
    for record in await deployment.records(REPLIES):
        reply = Parse(record.value, Result())
        replies.setdefault(name := (reply.tenant, reply.task_id), reply)
        copies[name].add(record.value)
        sent = as_event(*name, {})
        misaddressed += (record.key, dict(record.headers).get(_HEADER)) != (sent.key, sent.headers[_HEADER])
    return replies, {
        "events without a reply": len(load.events - replies.keys()),
        "differing copies of a reply": sum(len(copies[name]) > 1 for name in copies.keys() - load.mistakes),
        "replies without their event's key and header": misaddressed,
    }


async def check_table(load, pool):
    in_force, versions = set(), defaultdict(list)
    for status, body in await pool.fetch("SELECT status, body FROM memories WHERE standing ORDER BY position"):
        memory = Memory.FromString(body)
        for fact in memory.facts:
            versions[name := (memory.tenant, fact.subject)].append(credit := int(fact.value.number_value))
            in_force |= {(name, credit)} if status == MEMORY_STATUS_ACTIVE else set()
    return {
        "rows that differ from their table": len({name for name, _ in in_force ^ load.rows.items()}),
        "rows with a change applied twice or out of order": sum(each != sorted({*each}) for each in versions.values()),
    }
