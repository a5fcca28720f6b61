"""A request body that checks the step's lease just before it is sent."""

from aiohttp import BytesPayload
from aiohttp.abc import AbstractStreamWriter

from veche_pipeline.models.permit import Permit


class PermittedBody(BytesPayload):
    """Any earlier, a worker could be frozen after asking, and wake to repeat a call that its successor has recorded."""

    def __init__(self, body: bytes, permit: Permit) -> None:
        super().__init__(body, content_type="application/json")
        self._permit = permit

    async def write_with_length(self, writer: AbstractStreamWriter, content_length: int | None) -> None:
        if not await self._permit():
            raise PermissionError
        await super().write_with_length(writer, content_length)
