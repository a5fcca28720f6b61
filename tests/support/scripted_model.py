"""An OpenAI-compatible server for tests and benchmarks. It follows a script, or else answers each role plausibly.

In a test:        async with scripted_model(script) as model: ...   # model.url, model.calls
As a process:     python -m tests.support.scripted_model [--port N] [--delay SECONDS] [--parts N]
It prints its URL on the first line. GET /stats counts the requests, in all and by role.
"""

import argparse
import asyncio
import inspect
import json
import re
from collections import Counter
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from aiohttp import web

_ROLE = re.compile(r"planner|specialist|critic|synthesis")
_SENTENCE = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n+")
_WORD = re.compile(r"\w{3,}")


@dataclass
class Call:
    """One request, as a script sees it."""

    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def messages(self):
        return self.body["messages"]

    @cached_property
    def role(self):
        """The first role that the first message names."""
        named = _ROLE.search(self.messages[0]["content"])
        return named[0] if named else "unknown"

    @cached_property
    def data(self):
        """The first user message. Plain text counts as a question."""
        content = next(message["content"] for message in self.messages if message["role"] == "user")
        with suppress(ValueError):
            if isinstance(data := json.loads(content), dict):
                return data
        return {"question": content}

    @property
    def turn(self):
        """How many replies this conversation has had."""
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def tool_results(self):
        return [json.loads(message["content"]) for message in self.messages if message["role"] == "tool"]


def completion(content=None, *, tool_calls=None, finish_reason="stop", usage=(100, 20)):
    message = {"role": "assistant", "content": content} | ({"tool_calls": tool_calls} if tool_calls else {})
    body = {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
    }
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return web.json_response(body)


def calls_tool(name, **arguments):
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return completion(tool_calls=[call], finish_reason="tool_calls")


def refusal(status, message="", headers=None):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def claim(text, ref, quote=None):
    return {"text": text, "evidence": [{"ref": ref, "quote": text if quote is None else quote}]}


def plausible(call, parts=3):
    """What an honest model of little wit would say: a specialist quotes the sentence nearest its assignment."""
    data = call.data
    match call.role:
        case "planner":
            return {"parts": [{"question": data.get("question", ""), "agent": ""}] * parts}
        case "specialist":
            wanted = set(_WORD.findall(data.get("assignment", data.get("question", "")).lower()))
            sources = [*data.get("documents", ()), *data.get("memories", ())]
            found = [(source["ref"], text) for source in sources for text in _SENTENCE.split(source["text"])]
            scored = [(len(wanted.intersection(_WORD.findall(text.lower()))), ref, text) for ref, text in found]
            score, ref, text = max(scored, key=lambda each: each[0], default=(0, "", ""))
            return {"claims": [claim(text, ref)] if score else []}
        case "critic":
            return {"objections": []}
    answer = {"answer": " ".join(each["text"] for each in data.get("claims", ())), "memories": []}
    schema = call.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    if output := schema.get("$defs", {}).get("Output"):
        answer["output"] = dict.fromkeys(output["properties"])
    return answer


@dataclass
class ScriptedModel:
    """`script` maps a Call to a response, to text, to an object that is sent as JSON, or to None for `plausible`."""

    script: object = None
    delay: float = 0
    parts: int = 3
    keeps_calls: bool = True
    url: str = ""
    calls: list[Call] = field(default_factory=list)
    by_role: Counter = field(default_factory=Counter)
    most_in_flight: int = 0
    _in_flight: int = 0

    def calls_of(self, role):
        return [call for call in self.calls if call.role == role]

    async def complete(self, request):
        raw = await request.read()
        call = Call(json.loads(raw), dict(request.headers) if self.keeps_calls else {})
        self.by_role[call.role] += 1
        if self.keeps_calls:
            self.calls.append(call)
        self._in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            if self.delay:
                await asyncio.sleep(self.delay)
            reply = self.script(call) if self.script else None
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self._in_flight -= 1
        if isinstance(reply, web.StreamResponse):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(plausible(call, self.parts) if reply is None else reply)
        return completion(text, usage=(len(raw) // 4, len(text) // 4))

    async def stats(self, _):
        counts = {"requests": self.by_role.total(), "most_in_flight": self.most_in_flight}
        return web.json_response(counts | {"by_role": self.by_role})


@asynccontextmanager
async def scripted_model(script=None, *, port=0, **options):
    model = ScriptedModel(script, **options)
    routes = web.post("/v1/chat/completions", model.complete), web.get("/stats", model.stats)
    async with serving(*routes, port=port) as model.url:
        yield model


@asynccontextmanager
async def serving(*routes, port=0):
    """Yields the base URL of a model."""
    app = web.Application(client_max_size=64 * 2**20)
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port, backlog=4096).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        await runner.cleanup()


async def _serve(options):
    async with scripted_model(keeps_calls=False, **vars(options)) as model:
        print(model.url, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0, help="seconds before each reply")
    parser.add_argument("--parts", type=int, default=3, help="how many parts the planner makes")
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(parser.parse_args()))
