"""`veche cancel`."""

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.runtime import open_runtime
from veche_pipeline.core import actors
from veche_schemas.v1.task_command_pb2 import Cancel, TaskCommand


async def cancel(id: str, /, *, tenant: str, json: AsJson = False) -> int:
    """Stop a task. One that has not reached intake yet never runs.

    Parameters
    ----------
    id
        The task's id.
    tenant
        The task's tenant.
    """
    async with open_runtime() as runtime:
        command = TaskCommand(tenant=tenant, task_id=id, cancel=Cancel())
        cancelled = await runtime.commands.execute(command, actor=actors.command_line())
    if json:
        print_json({"cancelled": cancelled})
    else:
        out.print(plain(f"Task {id} is cancelled." if cancelled else f"Task {id} had already ended."))
    return 0
