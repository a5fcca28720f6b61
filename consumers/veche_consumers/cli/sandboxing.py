"""What the commands that use the sandbox share."""

from collections.abc import Sequence

from veche_consumers.runtime import Runtime
from veche_pipeline.sandbox.archive import Archive
from veche_pipeline.sandbox.replay import Replayer
from veche_pipeline.sandbox.sandbox import Sandbox
from veche_schemas.v1.memory_pb2 import Memory


def sandbox_of(runtime: Runtime, extra: Sequence[Memory] = ()) -> Sandbox:
    return Sandbox(
        runtime.services, runtime.tasks, runtime.memory.reader, runtime.memory.history, Archive(runtime.pool, extra)
    )


def replayer_of(runtime: Runtime) -> Replayer:
    return Replayer(sandbox_of(runtime), runtime.teams)
