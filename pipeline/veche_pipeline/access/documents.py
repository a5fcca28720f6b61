"""Documents, as far as one caller may add them."""

from veche_pipeline.access.memories import MemoryAccess
from veche_pipeline.access.teams import team_for
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.names import check_name
from veche_pipeline.memory.importing import Importer
from veche_schemas.v1.api_pb2 import RIGHT_REMEMBER
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import Memory


async def open_importer(
    memory: MemoryAccess, caller: Caller, template: Memory, *, message_bytes: int | None
) -> Importer:
    """Raises Failure before a file is read. Each of the importer's commands then passes the caller's checks too."""
    caller.require(RIGHT_REMEMBER)
    template.tenant, template.user = caller.tenant, caller.speak_for(template.user)
    template.source = template.source or caller.highest_source
    caller.check_source(template.source, "source")
    for field in ("user", "project"):
        check_name(getattr(template, field), field)
    team = await team_for(memory.teams, caller, template.team)

    async def execute(command: MemoryCommand) -> MemoryEvent:
        command.team = template.team
        return await memory.execute(caller, command)

    return Importer(memory.pool, execute, template, caller.highest_source, team.config.memory, message_bytes)
