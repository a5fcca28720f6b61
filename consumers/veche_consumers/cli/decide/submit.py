"""`veche submit`."""

from typing import Annotated

from cyclopts import Parameter, validators

from veche_consumers.cli.answering import address_to, print_answers, read_tasks
from veche_consumers.cli.output import AsJson, InputFile
from veche_consumers.settings import Settings, read
from veche_schemas.client import DEFAULT_TIMEOUT_SECONDS, Client
from veche_schemas.v1.error_pb2 import ERROR_CODE_DEADLINE, Error
from veche_schemas.v1.result_pb2 import STATUS_FAILED, Result
from veche_schemas.v1.task_pb2 import Task

_AT_ONCE = 1000


async def submit(
    tasks: InputFile,
    /,
    *,
    tenant: str | None = None,
    team: str = "",
    timeout_seconds: Annotated[float, Parameter(validator=validators.Number(gt=0))] = DEFAULT_TIMEOUT_SECONDS,
    json: AsJson = False,
) -> int:
    """Send tasks through Kafka and wait for their results.

    Parameters
    ----------
    tasks
        A file of tasks as JSON Lines or a JSON array, or `-` for standard input.
    tenant
        Use this tenant's own topics instead of the shared ones.
    team
        The name of the team for tasks that name none.
    timeout_seconds
        How long to wait for each result.
    """
    entries = read_tasks(tasks)
    address_to(team, entries)
    async with Client(read(Settings), tenant=tenant) as client:

        async def answer(task: Task) -> Result:
            try:
                return await client.submit(task, seconds=timeout_seconds)
            except TimeoutError:
                advice = "The task may still finish. Check that every role has a worker, and submit the same id again."
                error = Error(code=ERROR_CODE_DEADLINE, message=f"No result came in {timeout_seconds:g} s. {advice}")
                return Result(task_id=task.id, tenant=task.tenant, status=STATUS_FAILED, error=error)

        return await print_answers(entries, answer, at_once=_AT_ONCE, as_json=json)
