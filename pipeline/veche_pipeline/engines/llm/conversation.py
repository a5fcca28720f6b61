"""One agent's exchange with its model: tool rounds and repairs, until a reply has the right shape."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from veche_pipeline.engines.llm.builtin_tools import AgentContext
from veche_pipeline.engines.llm.model_calls import ModelCalls
from veche_pipeline.engines.llm.prompts import briefing_of
from veche_pipeline.engines.llm.replies import BadReply, Reply, parse
from veche_pipeline.engines.llm.toolbox import Toolbox
from veche_pipeline.engines.llm.views import as_data, defuse
from veche_pipeline.models.chat.reply import ModelMessage, ModelReply
from veche_pipeline.models.chat.request import Json, Message, ToolResult, UserMessage
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT, ERROR_CODE_MODEL

MOST_REPAIRS = 2
MOST_TOOL_CALLS_AT_ONCE = 8

_ECHOED_CHARACTERS = 2000
_NOT_RUN = {"error": f"Only the first {MOST_TOOL_CALLS_AT_ONCE} calls of a reply are run."}


class Conversation:
    def __init__(self, step: Step, agent: Agent, data: Json) -> None:
        """`data` holds all that came from users, documents or memory. Empty members are left out."""
        self._agent = agent
        self._briefing = briefing_of(step.team, agent)
        self._model = ModelCalls(step, agent, self._briefing.instructions, self._briefing.schema)
        present = {name: member for name, member in data.items() if member}
        self._messages: list[Message] = [UserMessage(as_data(present))]
        self.toolbox = Toolbox(AgentContext(step.brief.task, step, agent), self._briefing.tools)

    async def reply(self, shape: type[Reply], check: Callable[[Reply], Awaitable[None]] | None = None) -> Reply:
        """`check` raises BadReply to have a reply written again. Raises Failure when repairs or the budget run out."""
        repairs, steps = 0, self._agent.budget.steps
        for turn in range(steps):
            tools = await self.toolbox.declarations() if not repairs and turn < steps - 1 else ()
            if (said := await self._model.ask(turn, self._messages, tools)) is None:
                continue
            if tools and said.message.tool_calls:
                await self._answer_calls(said.message, turn)
                continue
            try:
                reply = self._read(said)
                assert isinstance(reply, shape)
                if check:
                    await check(reply)
            except BadReply as fault:
                if repairs == MOST_REPAIRS:
                    message = f"{self._agent.name} got no usable reply after {repairs} repairs. {fault}"
                    raise Failure(ERROR_CODE_MODEL, message) from fault
                repairs += 1
                self._ask_again(said.message, str(fault))
            else:
                return reply
        raise Failure(ERROR_CODE_LIMIT, f"{self._agent.name} got no usable reply within its budget of {steps} steps.")

    def _read(self, said: ModelReply) -> Any:
        if said.ending == "length":
            raise BadReply("It was cut off at the length limit. Write less.")
        return parse(said.message.text, self._briefing.shape)

    async def _answer_calls(self, message: ModelMessage, turn: int) -> None:
        self._messages.append(echo := _echo(message, turn))
        for at, (call, echoed) in enumerate(zip(message.tool_calls, echo.tool_calls, strict=True)):
            shown = await self.toolbox.call(call, f"tool/{turn}.{at}") if at < MOST_TOOL_CALLS_AT_ONCE else _NOT_RUN
            self._messages.append(ToolResult(echoed.id, as_data(shown)))

    def _ask_again(self, message: ModelMessage, fault: str) -> None:
        said = defuse((message.text or "(nothing)")[:_ECHOED_CHARACTERS])
        repair = {"your_reply_was_unusable": fault, "reply_again_with": "one JSON object that follows the schema"}
        self._messages += [ModelMessage(text=said), UserMessage(as_data(repair))]


def _echo(message: ModelMessage, turn: int) -> ModelMessage:
    """The whole turn, which providers check. A model may have copied tokenizer markers into it from a document."""
    calls = tuple(
        replace(call, id=call.id or f"call{turn:02}{at:03}", arguments=defuse(call.arguments))
        for at, call in enumerate(message.tool_calls)
    )
    kept = {key: defuse(each) if isinstance(each, str) else each for key, each in (message.provider_data or {}).items()}
    return ModelMessage(text=defuse(message.text), tool_calls=calls, provider_data=kept)
