import asyncio
import itertools
import json
import time
from dataclasses import replace

import pytest
from aiohttp import web

from tests.support.scripted_model import completion, plausible, refusal, scripted_model
from veche_pipeline.models.chat.endpoints import ChatSettings, open_chat
from veche_pipeline.teams.checks import require_endpoints
from veche_schemas.errors import CannotStart, Failure, Unavailable

RETRY_AT_ONCE = {"retry-after-ms": "1"}


def format_of(call):
    return call.body.get("response_format", {}).get("type")


@pytest.mark.parametrize("accepted", ["json_object", None])
async def test_an_endpoint_that_rejects_json_schema_gets_a_plainer_request_from_then_on(llm_agent, accepted):
    agent = await llm_agent(lambda call: None if format_of(call) == accepted else refusal(400, "unknown parameter"))
    assert (await agent.investigate()).claims
    agent.model.calls.clear()
    assert (await agent.investigate()).claims
    assert [*map(format_of, agent.model.calls)] == [accepted]


async def test_a_worker_that_has_lost_its_step_does_not_try_the_call_again(llm_agent, monkeypatch):
    monkeypatch.setattr("veche_pipeline.models.provider.backoff", lambda **_: itertools.repeat(0))
    agent = await llm_agent(lambda _: refusal(503))

    async def is_held():
        return not agent.model.calls

    with pytest.raises(Unavailable):
        await agent.investigate(replace(agent.step(), is_held=is_held))
    assert len(agent.model.calls) == 1


async def test_one_refused_prompt_does_not_cost_later_calls_their_schema(llm_agent):
    agent = await llm_agent(lambda call: refusal(400, "too long") if "endless" in str(call.data) else None)
    with pytest.raises(Failure, match="too long"):
        await agent.investigate(agent.step("An endless text."))
    await agent.investigate()
    assert format_of(agent.model.calls[-1]) == "json_schema"


async def test_an_endpoint_that_wants_max_completion_tokens_gets_it(llm_agent):
    agent = await llm_agent(
        lambda call: refusal(400, "Use 'max_completion_tokens'.") if "max_tokens" in call.body else None
    )
    await agent.investigate()
    assert (agent.model.calls[-1].body["max_completion_tokens"], format_of(agent.model.calls[-1])) == (
        2048,
        "json_schema",
    )


async def test_a_model_without_tool_calls_answers_from_its_prompt(llm_agent):
    config = "agents: {reader: {tools: [search_documents]}}"
    agent = await llm_agent(
        lambda call: refusal(400, "does not support tools") if "tools" in call.body else None, config=config
    )
    assert (await agent.investigate()).claims
    assert format_of(agent.model.calls[-1]) == "json_schema"


async def test_an_endpoint_that_is_not_set_stops_the_start(llm_agent):
    agent = await llm_agent(config="agents: {reader: {endpoint: local}}")
    with pytest.raises(CannotStart, match="reader uses 'local'"):
        require_endpoints(agent.team, agent.services.chat)


async def test_retry_after_is_waited_out(llm_agent):
    times = []

    def busy_once(call):
        times.append(time.monotonic())
        return refusal(429, headers={"Retry-After": "1"}) if len(times) == 1 else None

    agent = await llm_agent(busy_once)
    assert (await agent.investigate()).claims
    assert times[1] - times[0] >= 1
    assert agent.usage.model_calls == 1


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_an_outage_is_for_the_step_to_wait_out(llm_agent, status):
    agent = await llm_agent(lambda call: refusal(status, headers=RETRY_AT_ONCE))
    with pytest.raises(Unavailable):
        await agent.investigate()


async def test_a_stalled_call_is_given_up_and_tried_again(llm_agent):
    agent = await llm_agent(
        lambda call: asyncio.sleep(60) if len(agent.model.calls) == 1 else None, model_timeout_seconds=1
    )
    assert (await agent.investigate()).claims


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (lambda: refusal(401, "Wrong key sk-123"), "Check the API key.$"),
        (lambda: refusal(404), "/v1"),
        (lambda: web.Response(text="<html>Sign in</html>"), "not a chat completion"),
        (lambda: web.Response(status=307, headers={"Location": "/elsewhere"}), "answered 307"),
    ],
)
async def test_a_misconfigured_endpoint_fails_at_once_with_advice(llm_agent, response, advice):
    agent = await llm_agent(lambda call: response())
    with pytest.raises(Failure, match=advice):
        await agent.investigate()
    assert len(agent.model.calls) == 1


async def test_missing_usage_is_estimated_and_marked(llm_agent):
    agent = await llm_agent(lambda call: completion(json.dumps(plausible(call)), usage=None))
    await agent.investigate(agent.step("The depot opens at six. " * 200))
    assert agent.usage.estimated
    assert 1200 < agent.usage.input_tokens < 2400
    assert agent.usage.output_tokens > 1200 // 100


async def test_a_recorded_call_is_never_repeated(llm_agent):
    agent = await llm_agent(lambda call: "Hm." if call.turn == 0 else None)
    step = agent.step()
    assert await agent.investigate(step) == await agent.investigate(step)
    assert len(agent.model.calls) == 2


async def test_five_hundred_calls_can_be_in_flight_by_default(llm_agent):
    everyone = asyncio.Barrier(500)

    async def wait_for_everyone(call):
        await everyone.wait()

    agent = await llm_agent(wait_for_everyone)
    await asyncio.gather(*(agent.investigate() for _ in range(500)))
    assert agent.model.most_in_flight == 500


async def test_concurrency_is_limited(llm_agent):
    agent = await llm_agent(lambda call: asyncio.sleep(0.05), model_concurrency=2)
    await asyncio.gather(*(agent.investigate() for _ in range(6)))
    assert agent.model.most_in_flight <= 2


async def test_the_rate_is_limited(llm_agent):
    agent = await llm_agent(model_calls_per_minute=600)
    started = time.monotonic()
    await asyncio.gather(*(agent.investigate() for _ in range(4)))
    assert time.monotonic() - started >= 0.29


async def test_an_agent_uses_its_own_endpoint_and_no_key_goes_to_another(llm_agent, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    async with scripted_model() as local:
        agent = await llm_agent(
            config="agents: {reader: {endpoint: local}, planner: {model: large}}",
            model_key="private",
            model_endpoints={"local": {"url": local.url, "model": "tiny"}},
        )
        await agent.investigate()
        await agent.engine("planner").plan(agent.step())
    assert [call.body["model"] for call in (*local.calls, *agent.model.calls)] == ["tiny", "large"]
    assert "private" not in str(local.calls[0].headers)
    assert agent.model.calls[0].headers["Authorization"] == "Bearer private"


async def test_there_is_no_chat_without_an_endpoint():
    async with open_chat(ChatSettings(model_url=None)) as chat:
        assert chat is None
