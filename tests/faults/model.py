"""A model that never answers the same way twice, and remembers when it was asked what."""

import hashlib
import json
import random
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.scripted_model import completion, plausible, refusal


@dataclass
class FickleModel:
    chance: random.Random
    away: bool = False
    # For each distinct request, when it came and the serial number in its reply's `model` field.
    asked: dict[bytes, list[tuple[float, int]]] = field(default_factory=lambda: defaultdict(list))
    serial: int = 0

    def __call__(self, call):
        if self.away:
            return refusal(503)
        self.serial += 1
        self.asked[hashlib.sha256(json.dumps(call.body).encode()).digest()].append((time.time(), self.serial))
        usage = self.chance.randrange(100, 999), 20
        body = json.loads(completion(json.dumps(self._reply(call)), usage=usage).body)
        return web.json_response(body | {"model": f"serial-{self.serial}"})

    def _reply(self, call):
        if call.role == "planner":
            return {"parts": [{"question": f"{call.data['question']} Part {n}.", "agent": ""} for n in range(3)]}
        if call.role == "critic" and self.chance.random() < 0.15:
            return {"objections": [{"concern": "coverage", "detail": f"Look again ({self.serial}).", "claim": 0}]}
        return plausible(call)
