"""One agent's exchange with its model: tool rounds and repairs, until a reply has the right shape."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from veche_pipeline.engines.llm.builtin_tools import AgentContext
from veche_pipeline.engines.llm.prompts import briefing_of
from veche_pipeline.engines.llm.replies import BadReply, Reply, parse
from veche_pipeline.engines.llm.spending import Spending
from veche_pipeline.engines.llm.toolbox import Toolbox
from veche_pipeline.engines.llm.views import as_data, defuse
from veche_pipeline.models.chat.reply import Choice, Completion, ToolCall
from veche_pipeline.models.chat.request import ChatRequest, Json
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import estimate_tokens
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT, ERROR_CODE_MODEL

MOST_REPAIRS = 2
MOST_TOOL_CALLS_AT_ONCE = 8

_ECHOED_CHARACTERS = 2000


class _RecordedReply(BaseModel):
    """A refusal is recorded too, so that a replay fails as the task did."""

    completion: Completion | None = None
    refusal: str | None = None


class Conversation:
    def __init__(self, step: Step, agent: Agent, data: Json) -> None:
        """`data` holds all that came from users, documents or memory. Empty members are left out."""
        assert step.services.chat, "the llm engine is chosen only when an endpoint is set"
        self._step = step
        self._agent = agent
        self._briefing = briefing_of(step.team, agent)
        self._endpoint = step.services.chat.endpoint(agent.endpoint)
        self._model = agent.model or self._endpoint.default_model
        self._spending = Spending(agent, step.team.config.prices.get(self._model), step.usage)
        present = {name: member for name, member in data.items() if member}
        self._messages = [self._briefing.system, {"role": "user", "content": as_data(present)}]
        self.toolbox = Toolbox(AgentContext(step.brief.task, step, agent), self._briefing.tools)

    async def reply(self, shape: type[Reply], check: Callable[[Reply], Awaitable[None]] | None = None) -> Reply:
        """`check` raises Unusable to have a reply written again. Raises Failure when repairs or the budget run out."""
        repairs, steps = 0, self._agent.budget.steps
        for turn in range(steps):
            offers_tools = bool(self._briefing.tools) and not repairs and turn < steps - 1
            choice = await self._say(turn, offers_tools=offers_tools)
            if offers_tools and choice.message.tool_calls:
                await self._answer_calls(choice.message.tool_calls[:MOST_TOOL_CALLS_AT_ONCE], turn)
                continue
            try:
                reply = self._read(choice)
                assert isinstance(reply, shape)
                if check:
                    await check(reply)
            except BadReply as fault:
                if repairs == MOST_REPAIRS:
                    message = f"{self._agent.name} got no usable reply after {repairs} repairs. {fault}"
                    raise Failure(ERROR_CODE_MODEL, message) from fault
                repairs += 1
                self._ask_again(choice, str(fault))
            else:
                return reply
        raise Failure(ERROR_CODE_LIMIT, f"{self._agent.name} got no usable reply within its budget of {steps} steps.")

    def _read(self, choice: Choice) -> Any:
        if choice.finish_reason == "length":
            raise BadReply("It was cut off at the length limit. Write less.")
        return parse(choice.message.content or "", self._briefing.shape)

    async def _say(self, turn: int, *, offers_tools: bool) -> Choice:
        prompt_tokens = sum(estimate_tokens(message["content"]) for message in self._messages)
        request = ChatRequest(
            model=self._model,
            messages=self._messages,
            max_tokens=self._spending.allowance(prompt_tokens),
            temperature=self._agent.temperature,
            json_schema=self._briefing.json_schema,
            tools=self._briefing.declarations if offers_tools else (),
            permit=self._step.is_held,
        )
        fresh: _RecordedReply | None = None

        async def call() -> bytes:
            nonlocal fresh
            try:
                fresh = _RecordedReply(completion=await self._endpoint.complete(request))
            except Failure as failure:
                fresh = _RecordedReply(refusal=failure.error.message)
            return fresh.model_dump_json(exclude_none=True).encode()

        entry = await self._step.journal.once(f"{self._agent.name}/model/{turn}", call)
        record = fresh or _RecordedReply.model_validate_json(entry)
        if (completion := record.completion) is None:
            raise Failure(ERROR_CODE_MODEL, record.refusal or "")
        choice, counts = completion.choices[0], completion.usage
        if counts and counts.prompt_tokens and counts.completion_tokens is not None:
            self._spending.charge(counts.prompt_tokens, counts.completion_tokens, estimated=False, recorded=not fresh)
        else:
            said = estimate_tokens(choice.message.model_dump_json(exclude_none=True))
            self._spending.charge(prompt_tokens, said, estimated=True, recorded=not fresh)
        return choice

    async def _answer_calls(self, calls: Sequence[ToolCall], turn: int) -> None:
        ids = [call.id or f"call{turn:02}{at:03}" for at, call in enumerate(calls)]
        echoed = [
            {"id": id_, "type": "function", "function": _echo(call)} for id_, call in zip(ids, calls, strict=True)
        ]
        self._messages.append({"role": "assistant", "content": "", "tool_calls": echoed})
        for at, call in enumerate(calls):
            shown = await self.toolbox.call(call.function, f"tool/{turn}.{at}")
            self._messages.append({"role": "tool", "tool_call_id": ids[at], "content": as_data(shown)})

    def _ask_again(self, choice: Choice, fault: str) -> None:
        said = defuse((choice.message.content or "(nothing)")[:_ECHOED_CHARACTERS])
        repair = {"your_reply_was_unusable": fault, "reply_again_with": "one JSON object that follows the schema"}
        self._messages += [{"role": "assistant", "content": said}, {"role": "user", "content": as_data(repair)}]


def _echo(call: ToolCall) -> Json:
    arguments = call.function.arguments
    text = arguments if isinstance(arguments, str) else to_json(arguments).decode()
    return {"name": call.function.name, "arguments": defuse(text)}
