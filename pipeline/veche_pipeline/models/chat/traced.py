"""A span for each call to a language model, as OpenTelemetry's GenAI conventions describe it."""

from dataclasses import dataclass

from opentelemetry.trace import SpanKind

from veche_pipeline.core.tracing import Attributes, gen_ai_span
from veche_pipeline.models.chat.protocol import ChatModel
from veche_pipeline.models.chat.reply import ModelReply
from veche_pipeline.models.chat.request import ChatRequest
from veche_pipeline.models.chat.settings import EndpointSettings

_FINISH_REASONS = {
    "finished": "stop",
    "length": "length",
    "thinking": "length",
    "refused": "content_filter",
    "prompt_cut": "error",
}


@dataclass(frozen=True)
class Traced:
    model: ChatModel
    endpoint: EndpointSettings

    async def complete(self, request: ChatRequest) -> ModelReply:
        asked: Attributes = {
            "gen_ai.provider.name": self.endpoint.api,
            "gen_ai.request.model": request.model,
            "gen_ai.request.max_tokens": request.max_tokens,
            "gen_ai.request.temperature": request.temperature,
            "gen_ai.output.type": "json",
            "server.address": self.endpoint.url.host,
            "server.port": self.endpoint.url.port,
        }
        with gen_ai_span("chat", request.model, asked, kind=SpanKind.CLIENT) as span:
            reply = await self.model.complete(request)
            reason = "tool_call" if reply.message.tool_calls else _FINISH_REASONS[reply.ending]
            span.set_attribute("gen_ai.response.finish_reasons", [reason])
            if reply.model:
                span.set_attribute("gen_ai.response.model", reply.model)
            if reply.tokens:
                span.set_attribute("gen_ai.usage.input_tokens", reply.tokens.input)
                span.set_attribute("gen_ai.usage.output_tokens", reply.tokens.output)
            return reply
