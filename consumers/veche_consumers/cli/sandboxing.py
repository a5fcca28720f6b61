"""What the commands that use the sandbox share."""

from collections.abc import Sequence

from veche_consumers.runtime import Runtime
from veche_pipeline.memory.admission import check_name
from veche_pipeline.sandbox.past import Archive
from veche_pipeline.sandbox.replay import Replayer
from veche_pipeline.sandbox.sandbox import Sandbox
from veche_schemas.errors import CannotStart
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.trace_pb2 import Trace


def sandbox_of(runtime: Runtime, extra: Sequence[Memory] = ()) -> Sandbox:
    return Sandbox(runtime.services, runtime.tasks, Archive(runtime.pool, extra))


def replayer_of(runtime: Runtime) -> Replayer:
    return Replayer(sandbox_of(runtime), runtime.teams)


async def trace_of(runtime: Runtime, tenant: str, task_id: str) -> Trace:
    check_name(tenant, "tenant", required=True)
    if (trace := await runtime.tasks.trace(tenant, task_id)) is None:
        raise CannotStart(f"Tenant {tenant} has no task {task_id}. It was never accepted, or retention has removed it.")
    return trace
