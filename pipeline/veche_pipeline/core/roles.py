"""The one table of roles. Topics, workers, steps, contracts and the sandbox all read it."""

from enum import Flag, StrEnum, auto


class Role(StrEnum):
    INTAKE = "intake"
    PLANNER = "planner"
    SPECIALIST = "specialist"
    CRITIC = "critic"
    SYNTHESIS = "synthesis"
    WRITEBACK = "writeback"
    MEMORY = "memory"
    AUDITOR = "auditor"


class Trait(Flag):
    CONSUMES = auto()  # It has a consumer group of its own.
    STEPS = auto()  # It takes envelopes from a topic of its own, and the ledger leases its steps.
    AGENTS = auto()  # A team gives it agents, each with a contract.
    READS_HISTORY = auto()  # Its step gets every earlier message of the task.
    JOINS_PARTS = auto()  # One step takes the messages of all parts of a round.
    AFTER_RESULT = auto()  # It runs once the task has its result, and so has no deadline.


_STEPS = Trait.CONSUMES | Trait.STEPS
_TRAITS = {
    Role.INTAKE: Trait.CONSUMES,
    Role.PLANNER: _STEPS | Trait.AGENTS,
    Role.SPECIALIST: _STEPS | Trait.AGENTS,
    Role.CRITIC: _STEPS | Trait.AGENTS | Trait.READS_HISTORY | Trait.JOINS_PARTS,
    Role.SYNTHESIS: _STEPS | Trait.AGENTS | Trait.READS_HISTORY,
    Role.WRITEBACK: _STEPS | Trait.AFTER_RESULT,
    Role.MEMORY: Trait.CONSUMES,
    Role.AUDITOR: Trait(0),
}


def _having(trait: Trait) -> tuple[Role, ...]:
    return tuple(role for role in Role if trait in _TRAITS[role])


CONSUMING_ROLES = _having(Trait.CONSUMES)
STEP_ROLES = _having(Trait.STEPS)
AGENT_ROLES = _having(Trait.AGENTS)
ROLES_READING_HISTORY = _having(Trait.READS_HISTORY)
ROLES_JOINING_PARTS = _having(Trait.JOINS_PARTS)
ROLES_AFTER_RESULT = _having(Trait.AFTER_RESULT)
