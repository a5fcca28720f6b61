"""Whether a caller may change the memories that a command names."""

from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.core.trust import trust_level
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.erasure.earlier_values import earlier_values
from veche_pipeline.memory.store.history import stored_memories
from veche_schemas.v1.memory_command_pb2 import MemoryCommand

_ABOVE = "This would change a memory whose source is above this caller's."


async def check_targets(pool: Pool, caller: Caller, command: MemoryCommand) -> None:
    """Raises Forbidden if the command would erase or rate a memory whose source is above the caller's.

    Otherwise a user could lift an operator's constraint, or flip a rule's `not`.
    """
    fields = {id_: f"feedback.ids[{n}]" for n, id_ in enumerate(command.feedback.ids)}
    # Erasing a duplicate erases what it repeats.
    for memory in (await stored_memories(pool, caller.tenant, [command.erase.memory_id])).values():
        fields = dict.fromkeys((memory.id, memory.standing.version_of), "erase.memory_id")
    for id_, memory in (await stored_memories(pool, caller.tenant, fields)).items():
        if not caller.may_claim(memory.source):
            raise Forbidden(_ABOVE, field=fields[id_])
        # An earlier value is no longer in force, so it is enough to be trusted as much, as a user is beside a tool.
        earlier = await earlier_values(pool, memory) if command.erase.memory_id else []
        if any(trust_level(value.source) > trust_level(caller.highest_source) for value in earlier):
            raise Forbidden(_ABOVE, field=fields[id_])
