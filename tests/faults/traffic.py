"""The ordinary tenants' messages. Each maker notes in the workload what it expects, and returns what to send."""

from tests.faults import orders
from tests.faults.workload import BOUND_TENANT, ERASED_WORD, TENANTS, mark
from veche_schemas.json_form import from_dict
from veche_schemas.producer import Outgoing
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.task_command_pb2 import TaskCommand
from veche_schemas.v1.task_pb2 import Task

_USERS = 20
_DUPLICATES = 0.07


def make_traffic(load, *, size, questions):
    """`size` tasks and events, with memory writes, changes of rows, duplicates and poison among them.

    `questions` is roughly the share of them that need the model. Whatever else is costly grows with it.
    """
    cheap = {rules: 45, orders.event: 45, order_as_task: 10, orders.change: 20, poison: 0.6}
    costly = {single: 40, team: 55, cancel: 4, erase: 6, memory: 70, judged: 8}
    mix = {make: weight * (1 - questions) for make, weight in cheap.items()}
    mix |= {make: weight * questions for make, weight in costly.items()}
    messages = []
    while len(load.tasks) + len(load.events) < size:
        (make,) = load.chance.choices([*mix], [*mix.values()])
        messages += load.some(1, make, load.chance.choice(TENANTS))
        if load.chance.random() < _DUPLICATES:
            again = load.chance.choice(messages[-300:])
            # A tombstone says nothing of its age, so a second one would rightly delete a row that has come back.
            messages += [again] if again.value else []
    return messages


def rules_task(tenant, n):
    subject = f"ticket{n}{mark(tenant)}"
    facts = [
        {"subject": subject, "predicate": "a", "object": "Outage"},
        {"subject": subject, "predicate": "raisedBy", "object": f"c{n % 50}"},
    ]
    return {"facts": facts, "ask": [f"priority({subject}, ?p)"]}


def rules(load, tenant, n):
    return _task(load, tenant, n, **rules_task(tenant, n))


def order_as_task(load, tenant, n):
    return _task(load, tenant, n, team=orders.TEAM, facts=orders.facts(load, tenant, f"t{n}"))


def single(load, tenant, n, route="single", user=None, word=""):
    text = f"Depot {n} {mark(tenant)} opens at {n % 12} {word}. Its parking is in hall {n % 7}."
    question = f"When does depot {n} {mark(tenant)} open, and what does the locker hold?"
    asked = {"question": question, "documents": [{"text": text}], "route": route, "type": "ab"[: n % 3]}
    return _task(load, tenant, n, user=user or f"u{load.chance.randrange(_USERS)}", **asked)


def team(load, tenant, n):
    return single(load, tenant, n, "team")


def memory(load, tenant, n, user=None, word=""):
    record = {"id": f"m{n}", "user": user or f"u{load.chance.randrange(_USERS)}", "kind": "fact", "source": "user"}
    record["text"] = f"Locker {n} {mark(tenant)} holds {load.chance.randrange(1000)} quinces {word}."
    load.writes.add((tenant, record["id"]))
    return _command(load, tenant, f"add{n}", add={"memories": [record]})


def poison(load, _tenant, _n):
    topic = load.chance.choice([load.topics.tasks, load.topics.memory_commands, load.topics.role("critic")])
    return [load.poisoned(topic, load.chance.choice([None, b"\xff" + load.chance.randbytes(20) * 2]))]


def cancel(load, tenant, n):
    load.cancelled.add((tenant, f"t{n}"))
    command = from_dict({"task_id": f"t{n}", "cancel": {}}, TaskCommand)
    return [*team(load, tenant, n), addressed(load, tenant, "task_commands", command, key=f"t{n}")]


def judged(load, _tenant, _n):
    """Feedback on an earlier question, always sent twice."""
    if not load.questions:
        return []
    tenant, task_id = name = load.chance.choice(load.questions)
    load.judged.add(name)
    command = from_dict({"task_id": task_id, "feedback": {"correct": True}}, TaskCommand)
    return 2 * [addressed(load, tenant, "task_commands", command, key=task_id)]


def erase(load, tenant, n):
    """A user writes and asks, and is erased while those are still on their way."""
    user = f"leaver{n}"
    said = [*memory(load, tenant, n, user, ERASED_WORD), *single(load, tenant, n, "team", user, ERASED_WORD)]
    load.erased.add((tenant, f"t{n}"))
    load.writes.discard((tenant, f"m{n}"))
    return [*said, *_command(load, tenant, f"erase{n}", actor=user, erase={"user": user})]


def addressed(load, tenant, topic, message, *, key):
    bound = tenant == BOUND_TENANT
    message.tenant = TENANTS[0] if bound else tenant
    family = load.topics.of(tenant) if bound else load.topics
    return Outgoing(getattr(family, topic), message.SerializeToString(), key.encode())


def _task(load, tenant, n, **fields):
    load.tasks.add((tenant, f"t{n}"))
    if "question" in fields:
        load.questions.append((tenant, f"t{n}"))
    return [addressed(load, tenant, "tasks", from_dict({"id": f"t{n}"} | fields, Task), key=f"t{n}")]


def _command(load, tenant, name, **fields):
    load.commands.add((tenant, name))
    return [addressed(load, tenant, "memory_commands", from_dict({"id": name} | fields, MemoryCommand), key=tenant)]
