"""A model that never answers the same way twice, and remembers who asked it what, and when."""

import asyncio
import hashlib
import json
import random
import socket
import struct
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from aiohttp import web

from tests.support.scripted_model import Call, completion, plausible, refusal, serving

_THINKING_SECONDS = 0.2
# In Linux's `struct tcp_info`, the milliseconds since data last came. It counts in ticks of up to 10 ms.
_LAST_DATA_RECEIVED = struct.Struct("52xI")
_TICK_SECONDS = 0.01


class Request(NamedTuple):
    serial: int  # Its reply has this number in the `model` field.
    digest: bytes
    sender: str  # The worker's API key.
    arrived_at: float
    read_at: float


@dataclass
class FickleModel:
    chance: random.Random
    url: str = ""
    refuses_with: int | None = None
    requests: list[Request] = field(default_factory=list)

    async def complete(self, request):
        raw = await request.read()
        if self.refuses_with:
            return refusal(self.refuses_with)
        serial, sender = len(self.requests), request.headers["Authorization"].removeprefix("Bearer ")
        self.requests.append(Request(serial, hashlib.sha256(raw).digest(), sender, *_times_of(request)))
        await asyncio.sleep(_THINKING_SECONDS)
        reply = json.dumps(self._reply(Call(json.loads(raw)), serial))
        body = json.loads(completion(reply, usage=(self.chance.randrange(100, 999), 20)).body)
        return web.json_response(body | {"model": f"serial-{serial}"})

    def _reply(self, call, serial):
        if call.role == "planner":
            return {"parts": [{"question": f"{call.data['question']} Part {n}.", "agent": ""} for n in range(3)]}
        if call.role == "critic" and self.chance.random() < 0.15:
            return {"objections": [{"concern": "coverage", "detail": f"Look again ({serial}).", "claim": 0}]}
        return plausible(call)


def _times_of(request):
    """The latest moment at which the kernel can have had all of it, and now. A starved process reads seconds late."""
    waited = 0
    if hasattr(socket, "TCP_INFO") and request.transport and not request.transport.is_closing():
        connection = request.transport.get_extra_info("socket")
        state = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECEIVED.size)
        waited = max(0, _LAST_DATA_RECEIVED.unpack(state)[0] / 1000 - _TICK_SECONDS)
    now = time.time()
    return now - waited, now


@asynccontextmanager
async def fickle_model(chance):
    model = FickleModel(chance)
    async with serving(web.post("/v1/chat/completions", model.complete)) as model.url:
        yield model
