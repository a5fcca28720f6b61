"""A provider with a format of its own needs an adapter and a line in ADAPTERS, and nothing outside models/."""

import json
import os
from contextlib import asynccontextmanager
from unittest.mock import patch

import pytest

from tests.support.office import open_office, team_of
from tests.support.samples import question
from tests.support.scripted_model import Call, plausible, refusal
from veche_pipeline.models.chat.endpoints import ADAPTERS, ChatSettings, open_chat
from veche_pipeline.models.chat.recorded import RecordedModelCall
from veche_pipeline.models.chat.reply import ModelMessage, ModelReply, TokenCounts, ToolCall
from veche_pipeline.models.chat.request import ToolResult
from veche_schemas.errors import CannotStart

SEARCHERS = "agents: {specialist: {tools: [search_documents]}, planner: {tools: [search_documents]}}"


class OtherProvider:
    """It searches once when it may, and wants its own token back with that turn."""

    def __init__(self):
        self.tool_results = []

    @asynccontextmanager
    async def open(self, address, settings):
        yield self

    async def complete(self, request):
        first, *later = request.messages
        if request.tools and not later:
            search = ToolCall(name=request.tools[0].name, arguments='{"query": "depot"}')
            message = ModelMessage(tool_calls=(search,), provider_data={"turn_token": "t-1"})
        else:
            assert not later or later[0].provider_data == {"turn_token": "t-1"}
            self.tool_results += [each.text for each in later if isinstance(each, ToolResult)]
            asked = [{"content": request.schema.name, "role": "system"}, {"content": first.text, "role": "user"}]
            message = ModelMessage(text=json.dumps(plausible(Call({"messages": asked}), parts=1)))
        return ModelReply(message=message, tokens=TokenCounts(input=50, output=5))


async def test_a_second_provider_answers_with_tools_and_replays(dsn, tmp_path):
    other = OtherProvider()
    with patch.dict(ADAPTERS, other=other.open), patch.dict(os.environ, VECHE_MODEL_API="other"):
        async with open_office(dsn, tmp_path, team_of(SEARCHERS)) as office:
            result = await office.answer(question(route="team"))
            assert "six" in result.answer
            assert result.usage.input_tokens == 50 * result.usage.model_calls > 0
            assert not (await office.replay("t1")).differences
    assert ["six" in text for text in other.tool_results] == [True, True]
    assert office.model.calls == []


async def test_an_unknown_api_stops_the_start():
    with pytest.raises(CannotStart, match=r"VECHE_MODEL_API: there is no API 'bedrock'\. Veche speaks openai\."):
        async with open_chat(ChatSettings(model_url="http://localhost/v1", model="m", model_api="bedrock")):
            pass


async def test_every_agent_that_lost_its_tools_is_named_in_the_result(dsn, tmp_path):
    def script(call):
        return refusal(400, "This model does not support tools.") if "tools" in call.body else None

    async with open_office(dsn, tmp_path, team_of(SEARCHERS), script) as office:
        result = await office.answer(question(route="team"))
        assert [caveat.partition(" worked without its tools")[0] for caveat in result.caveats] == [
            "planner",
            "specialist",
        ]
        assert not (await office.replay("t1")).differences


@pytest.mark.parametrize("route", ["single", "team"])
async def test_an_empty_account_ends_a_task_after_one_call(dsn, tmp_path, route):
    async with open_office(dsn, tmp_path, team_of(), lambda call: refusal(429, "insufficient_quota")) as office:
        result = await office.answer(question(route=route))
    assert "out of credit" in result.error.message
    assert len(office.model.calls) == 1


def test_a_call_that_the_first_release_recorded_reads_as_it_did_then():
    said = '{"tool_calls":[{"function":{"name":"ask_rules","arguments":{"asks":[]}}}]}'
    entry = f'{{"completion":{{"model":"m","choices":[{{"message":{said},"finish_reason":"tool_calls"}}]}}}}'
    record = RecordedModelCall.decode(entry.encode())
    assert record.reply.message.tool_calls == (ToolCall(name="ask_rules", arguments='{"asks":[]}'),)
    assert (record.reply.tokens, record.estimated_output) == (None, (len(said) + 3) // 4)

    entry = b'{"completion":{"choices":[{"message":{},"finish_reason":"length"}],'
    record = RecordedModelCall.decode(entry + b'"usage":{"prompt_tokens":9,"completion_tokens":4}}}')
    assert (record.reply.ending, record.reply.tokens) == ("length", TokenCounts(input=9, output=4))
    assert RecordedModelCall.decode(b'{"refusal":"No."}').refusal == "No."
