"""What a caller may claim and see. A tenant's own topics and an API key both come down to a Caller."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.core.trust import may_claim
from veche_schemas.enums import short_names
from veche_schemas.errors import Failure
from veche_schemas.v1.api_pb2 import RIGHT_ASK, RIGHT_ERASE, RIGHT_FEEDBACK, RIGHT_REMEMBER, RIGHT_REVIEW, Right
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.memory_pb2 import (
    KIND_EPISODE,
    MEMORY_STATUS_ACTIVE,
    SENSITIVITY_RESTRICTED,
    SOURCE_OPERATOR,
    SOURCE_USER,
    Memory,
    Sensitivity,
    Source,
)
from veche_schemas.v1.task_command_pb2 import TaskCommand
from veche_schemas.v1.task_pb2 import Task

EVERY_RIGHT = frozenset(Right.values()[1:])

_RIGHT_FOR = {
    "add": RIGHT_REMEMBER,
    "edition": RIGHT_REMEMBER,
    "consent": RIGHT_REMEMBER,
    "feedback": RIGHT_FEEDBACK,
    "erase": RIGHT_ERASE,
    **dict.fromkeys(("approve", "retract", "correct", "revert"), RIGHT_REVIEW),
}


class Forbidden(Failure):
    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(ERROR_CODE_FORBIDDEN, message, field=field)


@dataclass(frozen=True)
class Caller:
    """Each `admit` binds a message to the caller's tenant, whatever it says, or raises Forbidden."""

    tenant: str
    highest_source: Source.ValueType = SOURCE_USER
    may_assert_facts: bool = False
    user: str = ""  # Empty means any user of the tenant.
    rights: frozenset[Right.ValueType] = EVERY_RIGHT
    clearance: Sensitivity.ValueType = SENSITIVITY_RESTRICTED
    name: str = ""  # As the records name whoever acted.
    # Where a caller with a user may read the shared memories. Any other caller may everywhere.
    projects: frozenset[str] = frozenset()
    sessions: frozenset[str] = frozenset()
    teams: frozenset[str] = frozenset()  # Empty means every team.

    def require(self, right: Right.ValueType, *, field: str = "") -> None:
        if right not in self.rights:
            raise Forbidden(f"This caller lacks the right '{short_names(Right.DESCRIPTOR)[right]}'.", field=field)
        if right == RIGHT_REVIEW and not self.is_operator:
            raise Forbidden("Only a caller who speaks as an operator may do this.", field=field)

    def admit_task(self, task: Task, right: Right.ValueType = RIGHT_ASK) -> None:
        task.tenant = self.tenant
        self.require(right)
        task.user = self.speak_for(task.user)
        if task.follows:
            # A task that follows another takes it off the queue of escalations.
            self.require(RIGHT_REVIEW, field="follows")
        if task.origin.topic:
            raise Forbidden("Only a worker may say which topic an event came from.", field="origin")
        if task.facts and not self.may_assert_facts:
            raise Forbidden("This caller may not assert facts.", field="facts")
        for n, document in enumerate(task.documents):
            self.check_source(document.source, f"documents[{n}].source")

    def admit_task_command(self, command: TaskCommand) -> None:
        command.tenant = self.tenant
        if command.HasField("feedback"):
            self.check_source(command.feedback.source, "source")
            command.feedback.source = command.feedback.source or self.highest_source

    def admit_command(self, command: MemoryCommand) -> None:
        command.tenant = self.tenant
        if action := command.WhichOneof("action"):
            self.require(_RIGHT_FOR[action], field=action)
        for n, memory in enumerate(command.add.memories):
            memory.tenant, memory.user = self.tenant, self.speak_for(memory.user, f"add.memories[{n}].user")
            self.check_source(memory.source, f"add.memories[{n}].source")
        if action == "edition":
            command.edition.user = self.speak_for(command.edition.user, "edition.user")
            self.check_source(command.edition.source, "edition.source")
        if action == "consent":
            command.consent.user = self.speak_for(command.consent.user, "consent.user")
        if command.erase.user:
            self.speak_for(command.erase.user, "erase.user")
        if (action == "revert" or command.erase.whole_tenant) and (
            self.teams or not (self.sees_all and self.is_operator)
        ):
            message = "This touches every memory, so it needs an operator with full clearance and no one user or team."
            raise Forbidden(message, field=action or "")

    def speak_for(self, user: str, field: str = "user") -> str:
        """The user of a message that names `user`."""
        if self.user and user not in ("", self.user):
            raise Forbidden("This caller speaks for another user.", field=field)
        return self.user or user

    def check_tenant(self, tenant: str, field: str = "tenant") -> None:
        """A caller who waits for an answer is told of the mistake, since the message may hold another tenant's data."""
        if tenant not in ("", self.tenant):
            raise Forbidden("This caller speaks for another tenant.", field=field)

    def check_source(self, source: Source.ValueType, field: str) -> None:
        if not self.may_claim(source):
            highest = short_names(Source.DESCRIPTOR)[self.highest_source]
            raise Forbidden(f"This caller may claim no source above {highest}.", field=field)

    def may_claim(self, source: Source.ValueType) -> bool:
        return may_claim(self.highest_source, source)

    @property
    def is_operator(self) -> bool:
        return self.highest_source == SOURCE_OPERATOR

    @property
    def sees_all(self) -> bool:
        return not self.user and self.clearance == SENSITIVITY_RESTRICTED

    def may_use(self, team: str) -> bool:
        return not self.teams or team in self.teams

    @property
    def only_team(self) -> str:
        """What a caller with one team means when it names none. Empty for any other caller."""
        return min(self.teams) if len(self.teams) == 1 else ""

    def owns(self, user: str) -> bool:
        return not self.user or user == self.user

    def sees(self, memory: Memory) -> bool:
        """Of the tenant's memories, a user sees their own, and those shared ones that a task of theirs could read."""
        if memory.task_id and memory.kind == KIND_EPISODE and not self.may_use(memory.team or DEFAULT_NAME):
            return False  # It summarises another team's task.
        shared = not memory.user and memory.status == MEMORY_STATUS_ACTIVE and not memory.task_id
        is_open = shared and self.reaches(memory.project, memory.session)
        return memory.sensitivity <= self.clearance and (is_open or self.owns(memory.user))

    def reaches(self, project: str, session: str) -> bool:
        is_granted = (not project or project in self.projects) and (not session or session in self.sessions)
        return not self.user or is_granted

    def own_id(self, id_: str) -> str:
        """Each user chooses ids in a space of their own, so none can meet, take or probe for another's."""
        return id_ if id_.startswith(self.id_prefix) else self.id_prefix + id_

    @cached_property
    def id_prefix(self) -> str:
        # Ids outlive an erasure, so this must not spell the user's name.
        digest = hashlib.sha256(f"{self.tenant}\0{self.user}".encode()).hexdigest()
        return f"u{digest[:16]}." if self.user else ""


def as_sent(task: Task, id_: str) -> str:
    """An id as the task's user chose it, without the prefix that their key adds. The task's facts name this one."""
    return id_.removeprefix(Caller(task.tenant, user=task.user).id_prefix) if task.user else id_
