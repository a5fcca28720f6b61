"""Whether a caller may change the memories that a command names."""

from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.store.history import stored_memories
from veche_schemas.v1.memory_command_pb2 import MemoryCommand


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
            raise Forbidden("This would change a memory whose source is above this caller's.", field=fields[id_])
