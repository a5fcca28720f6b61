"""The names of Veche's topics, and the keys and headers of their messages."""

import hashlib
from dataclasses import dataclass

from veche_schemas.v1.task_pb2 import Task

# On a Result: the digest of the task that it answers, which tells the rejection of a reused id from the real result.
DIGEST_HEADER = "veche-digest"
# On a MemoryEvent that answers a command: the tenant and the command's id, as `task_key` joins them.
COMMAND_HEADER = "veche-command"
TRACE_HEADER = "traceparent"


@dataclass(frozen=True)
class Topics:
    prefix: str = "veche"

    def of(self, tenant: str) -> "Topics":
        """A tenant's own public topics."""
        return Topics(f"{self.prefix}.tenant.{tenant}")

    @property
    def tasks(self) -> str:
        return f"{self.prefix}.tasks"

    @property
    def task_commands(self) -> str:
        return f"{self.prefix}.task.commands"

    @property
    def results(self) -> str:
        return f"{self.prefix}.results"

    @property
    def critiques(self) -> str:
        return f"{self.prefix}.critiques"

    @property
    def memory_commands(self) -> str:
        return f"{self.prefix}.memory.commands"

    @property
    def memory_events(self) -> str:
        return f"{self.prefix}.memory.events"

    @property
    def dead(self) -> str:
        return f"{self.prefix}.dead"

    @property
    def public(self) -> tuple[str, ...]:
        return self.tasks, self.task_commands, self.results, self.critiques, self.memory_commands, self.memory_events

    def role(self, name: str) -> str:
        """A role's internal topic, and the name of its consumer group."""
        return f"{self.prefix}.role.{name}"


def task_key(tenant: str, task_id: str) -> bytes:
    """The tenant is escaped, so that no two tasks share a key."""
    return f"{tenant.replace('%', '%25').replace('/', '%2F')}/{task_id}".encode()


def sending_key(tenant: str, task: Task) -> bytes:
    """The tasks of a session share a key, and so a partition, which keeps their order."""
    return task_key(tenant, task.session or task.id)


def digest(task: Task) -> bytes:
    """Identifies a task's content. A retry may bring a new deadline, reply topic or origin and be the same task."""
    if task.HasField("deadline") or task.reply_topic or task.HasField("origin") or task.team == "default":
        content = Task()
        content.CopyFrom(task)
        content.ClearField("deadline")
        content.ClearField("reply_topic")
        content.ClearField("origin")
        content.team = "" if task.team == "default" else task.team  # Both name the same team.
        task = content
    return hashlib.sha256(task.SerializeToString(deterministic=True)).hexdigest()[:32].encode()
