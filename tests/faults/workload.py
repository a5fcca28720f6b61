"""What the harness sends. Every text names its tenant, so that the checker can tell where it belongs."""

import random
from dataclasses import dataclass, field

from veche_schemas.json_form import from_dict
from veche_schemas.topics import Topics
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.task_command_pb2 import TaskCommand
from veche_schemas.v1.task_pb2 import Task

TENANTS = ("acme", "globex", "initech", "umbrella")
BOUND_TENANT = "umbrella"  # It has topics of its own, where its messages claim to be another's.
ERASED_WORD = "forgetmenot"
USERS = 20

_MIX = {"rules": 30, "single": 15, "team": 20, "memory": 26}
_MIX |= {"duplicate": 7, "poison": 0.6, "cancel": 1, "erase": 0.4, "feedback": 3}


def mark(tenant):
    return f"of{tenant}"


@dataclass
class Workload:
    topics: Topics
    messages: list[tuple[str, bytes, bytes | None]] = field(default_factory=list)  # Topic, key and value.
    tasks: set[tuple[str, str]] = field(default_factory=set)
    cancelled: set[tuple[str, str]] = field(default_factory=set)
    judged: set[tuple[str, str]] = field(default_factory=set)
    writes: set[tuple[str, str]] = field(default_factory=set)
    commands: set[tuple[str, str]] = field(default_factory=set)
    erased: set[tuple[str, str]] = field(default_factory=set)  # The one task of each erased user.
    poison: int = 0


def make_workload(topics, *, size, seed):
    """`size` tasks and memory writes, with duplicates, poison, cancellations, erasures and feedback among them."""
    maker = _Maker(Workload(topics), random.Random(seed))
    while len(maker.load.tasks) + len(maker.load.writes) < size:
        (kind,) = maker.chance.choices([*_MIX], [*_MIX.values()])
        getattr(maker, kind)(maker.chance.choice(TENANTS), len(maker.load.messages))
    return maker.load


def add_probes(load, count):
    """Adds tasks that pass through every role. Returns their messages."""
    maker, first = _Maker(load, random.Random(count)), len(load.messages)
    for _ in range(count):
        maker.team(TENANTS[0], len(load.messages))
    return load.messages[first:]


@dataclass
class _Maker:
    load: Workload
    chance: random.Random
    questions: list[tuple[str, str]] = field(default_factory=list)

    def rules(self, tenant, n):
        subject = f"ticket{n}{mark(tenant)}"
        facts = [
            {"subject": subject, "predicate": "a", "object": "Outage"},
            {"subject": subject, "predicate": "raisedBy", "object": f"c{n % 50}"},
        ]
        self._task(tenant, n, facts=facts, ask=[f"priority({subject}, ?p)"])

    def single(self, tenant, n, route="single", user=None, word=""):
        text = f"Depot {n} {mark(tenant)} opens at {n % 12} {word}. Its parking is in hall {n % 7}."
        question = f"When does depot {n} {mark(tenant)} open, and what does the locker hold?"
        user = user or f"u{self.chance.randrange(USERS)}"
        self._task(tenant, n, user=user, question=question, documents=[{"text": text}], route=route, type="ab"[: n % 3])

        self.questions.append((tenant, f"t{n}"))

    def team(self, tenant, n):
        self.single(tenant, n, "team")

    def memory(self, tenant, n, user=None, word=""):
        user = user or f"u{self.chance.randrange(USERS)}"
        memory = {"id": f"m{n}", "user": user, "kind": "fact", "source": "user"}
        memory["text"] = f"Locker {n} {mark(tenant)} holds {self.chance.randrange(1000)} quinces {word}."
        self._command(tenant, f"add{n}", add={"memories": [memory]})
        self.load.writes.add((tenant, memory["id"]))

    def duplicate(self, _tenant, _n):
        sound = [each for each in self.load.messages[-300:] if each[1] != b"poison"]
        self.load.messages += self.chance.sample(sound, min(1, len(sound)))

    def poison(self, _tenant, _n):
        topics = self.load.topics
        topic = self.chance.choice([topics.tasks, topics.memory_commands, topics.role("critic")])
        self.load.messages.append(
            (topic, b"poison", self.chance.choice([None, b"\xff" + self.chance.randbytes(20) * 2]))
        )
        self.load.poison += 1

    def cancel(self, tenant, n):
        self.team(tenant, n)
        command = from_dict({"task_id": f"t{n}", "cancel": {}}, TaskCommand)
        self._send(tenant, "task_commands", command, key=f"t{n}")
        self.load.cancelled.add((tenant, f"t{n}"))

    def feedback(self, _tenant, _n):
        """Always sent twice."""
        if self.questions:
            tenant, task_id = self.chance.choice(self.questions)
            command = from_dict({"task_id": task_id, "feedback": {"correct": True}}, TaskCommand)
            self._send(tenant, "task_commands", command, key=task_id)
            self.load.messages.append(self.load.messages[-1])
            self.load.judged.add((tenant, task_id))

    def erase(self, tenant, n):
        """A user writes and asks, and is erased while those are still on their way."""
        user = f"leaver{n}"
        self.memory(tenant, n, user, ERASED_WORD)
        self.single(tenant, n, "team", user, ERASED_WORD)
        self._command(tenant, f"erase{n}", actor=user, erase={"user": user})
        self.load.erased.add((tenant, f"t{n}"))
        self.load.writes.discard((tenant, f"m{n}"))

    def _task(self, tenant, n, **fields):
        self._send(tenant, "tasks", from_dict({"id": f"t{n}"} | fields, Task), key=f"t{n}")
        self.load.tasks.add((tenant, f"t{n}"))

    def _command(self, tenant, name, **fields):
        self._send(tenant, "memory_commands", from_dict({"id": name} | fields, MemoryCommand), key=tenant)
        self.load.commands.add((tenant, name))

    def _send(self, tenant, topic, message, *, key):
        bound = tenant == BOUND_TENANT
        message.tenant = TENANTS[0] if bound else tenant
        family = self.load.topics.of(tenant) if bound else self.load.topics
        self.load.messages.append((getattr(family, topic), key.encode(), message.SerializeToString()))
