"""One agent's calls to its model: each within its budget, recorded once, and charged."""

import asyncio
from collections.abc import Sequence

from veche_pipeline.core.retry import retry
from veche_pipeline.engines.llm.spending import Spending
from veche_pipeline.models.chat.recorded import RecordedModelCall
from veche_pipeline.models.chat.reply import ModelReply
from veche_pipeline.models.chat.request import ChatRequest, Message, ReplySchema, ToolDeclaration
from veche_pipeline.models.provider import ProviderAway
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import estimate_tokens
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT, ERROR_CODE_MODEL

# With the default `output.tokens` this makes 16,384, which is the most that several providers accept.
THINKING_TOKENS = 14_336


class ModelCalls:
    def __init__(self, step: Step, agent: Agent, instructions: str, schema: ReplySchema) -> None:
        assert step.services.chat, "the llm engine is chosen only when an endpoint is set"
        self._step = step
        self._agent = agent
        self._instructions = instructions
        self._schema = schema
        self._endpoint = step.services.chat.endpoint(agent.endpoint)
        self._model = agent.model or self._endpoint.default_model
        self._spending = Spending(agent, step.team.config.prices.get(self._model), step.usage)

    async def ask(self, turn: int, messages: Sequence[Message], tools: Sequence[ToolDeclaration]) -> ModelReply | None:
        """None when thinking used up the reply's limit, and the next call will have more. Raises Failure."""
        if self._agent.fallback and (self._agent.endpoint or "") in self._step.patience.silent_endpoints:
            raise Failure(ERROR_CODE_MODEL, "The model had already left this task without a reply.")
        prompt_tokens = estimate_tokens(self._instructions) + sum(estimate_tokens(each.text) for each in messages)
        request = ChatRequest(
            model=self._model,
            instructions=self._instructions,
            messages=messages,
            max_tokens=self._limit(prompt_tokens),
            schema=self._schema,
            temperature=self._agent.temperature,
            tools=tools,
            permit=self._step.is_held,
            estimated_tokens=prompt_tokens,
        )
        reply, limit = await self._once(turn, request)
        if reply.ending == "thinking":
            self._leave_room_to_think(limit, prompt_tokens)
            return None
        if reply.ending == "refused":
            reason = reply.message.text[:300] or "Its provider's content filter stopped the reply."
            raise Failure(ERROR_CODE_MODEL, f"The model declined to answer: {reason}")
        if reply.ending == "prompt_cut":
            raise _prompt_cut(reply, prompt_tokens)
        if reply.without_tools:
            self._step.add_caveat(f"{self._agent.name} worked without its tools, which its model does not accept.")
        return reply

    def _limit(self, prompt_tokens: int) -> int:
        thinking = THINKING_TOKENS if self._model in self._endpoint.thinking_models else 0
        return min(self._agent.output.tokens + thinking, self._spending.allowance(prompt_tokens))

    def _leave_room_to_think(self, spent_limit: int, prompt_tokens: int) -> None:
        self._endpoint.thinking_models.add(self._model)
        if self._limit(prompt_tokens) <= spent_limit:
            raise Failure(
                ERROR_CODE_LIMIT,
                f"The model was still thinking at its limit of {spent_limit:,} tokens. "
                f"Lower its reasoning effort, or raise `output.tokens` and the budget of {self._agent.name}.",
            )

    async def _once(self, turn: int, request: ChatRequest) -> tuple[ModelReply, int]:
        """The reply, and the limit that it had. For a recorded reply that may not be this request's."""
        fresh: RecordedModelCall | None = None

        async def call() -> bytes:
            nonlocal fresh
            self._step.patience.is_waiting = True
            try:
                fresh = await (self._call_until_giving_up if self._agent.fallback else self._call)(request)
            except Failure as failure:
                fresh = RecordedModelCall(refusal=failure.error.message)
            self._step.patience.is_waiting = False
            return fresh.encode()

        entry = await self._step.journal.once(f"{self._agent.name}/model/{turn}", call)
        record = fresh or RecordedModelCall.decode(entry)
        if record.was_silent and not turn:
            self._step.patience.silent_endpoints.add(self._agent.endpoint or "")
        if (reply := record.reply) is None:
            raise Failure(ERROR_CODE_MODEL, record.refusal or "")
        if reply.tokens:
            self._spending.charge(reply.tokens.input, reply.tokens.output, estimated=False, recorded=not fresh)
        else:
            self._spending.charge(request.estimated_tokens, record.estimated_output, estimated=True, recorded=not fresh)
        return reply, record.max_tokens

    async def _call(self, request: ChatRequest) -> RecordedModelCall:
        return RecordedModelCall.of(await self._endpoint.client.complete(request), request.max_tokens)

    async def _call_until_giving_up(self, request: ChatRequest) -> RecordedModelCall:
        """Waits out an outage here. The step's own retry would start the agent's budget anew, and never fall back."""
        trouble = "gave no reply"

        def is_outage(error: Exception) -> bool:
            nonlocal trouble
            trouble = error.trouble if isinstance(error, ProviderAway) else trouble
            return isinstance(error, Unavailable)

        try:
            async with asyncio.timeout(self._step.patience.seconds_left):
                return await retry(lambda: self._call(request), is_outage)
        except TimeoutError:
            return RecordedModelCall(refusal=f"The model {trouble}, and the agent's time ran out.", was_silent=True)


def _prompt_cut(reply: ModelReply, prompt_tokens: int) -> Failure:
    read = f"{reply.tokens.input:,}" if reply.tokens else "part"
    return Failure(
        ERROR_CODE_MODEL,
        f"The model read only {read} of the prompt's roughly {prompt_tokens:,} tokens. Raise the server's context "
        "length (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower the agent's `reads.document_tokens`.",
    )
