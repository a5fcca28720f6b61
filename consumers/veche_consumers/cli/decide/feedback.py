"""`veche feedback`."""

from typing import Literal

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.runtime import open_runtime
from veche_pipeline.core import actors
from veche_schemas.enums import short_name
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import to_dict
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE

_SHOWN_TASKS = 20


async def feedback(id: str, verdict: Literal["right", "wrong"], /, *, tenant: str, json: AsJson = False) -> int:
    """Say whether a task's result was right. The first feedback on a task stands.

    It reaches the task's procedure, its agents' reputation and the confidence of the memories that it cites.

    Parameters
    ----------
    id
        The task's id.
    verdict
        What the result was.
    tenant
        The task's tenant.
    """
    async with open_runtime() as runtime:
        effect = await runtime.commands.feedback.give(
            tenant, id, correct=verdict == "right", actor=actors.command_line()
        )
    if effect is None:
        raise CannotStart(f"Tenant {tenant} has no result for task {id}. It is unknown, still running or erased.")
    recorded, receipts, affected = (
        "right" if effect.correct else "wrong",
        effect.memories.receipts,
        effect.memories.affected_tasks,
    )
    if json:
        memories = [*map(to_dict, receipts)]
        print_json(
            {"recorded": effect.is_new, "verdict": recorded, "memories": memories, "affected_tasks": [*affected]}
        )
    elif effect.is_new:
        out.print(plain(f"Task {id} is marked {recorded}."))
        for receipt in receipts:
            moved = "gains confidence" if effect.correct else "loses confidence"
            fate = moved if receipt.status == MEMORY_STATUS_ACTIVE else f"is {short_name(receipt, 'status')}"
            out.print(plain(f"Memory {receipt.id} was cited, and {fate}."))
        if affected:
            more = ", and earlier ones that --json lists" * (len(affected) > _SHOWN_TASKS)
            tasks = ", ".join(affected[-_SHOWN_TASKS:])
            out.print(plain(f"A memory is in review. These tasks read it: {tasks}{more}.", "yellow"))
    else:
        out.print(plain(f"Task {id} was already marked {recorded}, and that stands."))
    return int(recorded != verdict)
