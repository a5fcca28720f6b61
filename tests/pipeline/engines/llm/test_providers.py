"""Each stand-in replies as one provider is documented or reported to."""

import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import ValidationError

from tests.support.scripted_model import completion, plausible, refusal, scripted_model
from veche_pipeline.models.chat.settings import ChatSettings
from veche_pipeline.models.small.embedders import EndpointEmbedder
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.errors import Failure, Unavailable

SEARCHER = "agents: {reader: {tools: [search_documents]}}"
SEARCH = {"id": "c1", "type": "function", "function": {"name": "search_documents", "arguments": '{"query": "depot"}'}}
NO_TOOLS_WITH_REASONING = "Function tools with reasoning_effort are not supported for this model."
LONG = "Parcels are sorted by postcode and weight. " * 700 + "The depot opens at six."


def chat_reply(message, reason="stop", **fields):
    choice = {"finish_reason": reason} | ({"message": {"role": "assistant"} | message} if message else {})
    return web.json_response({"choices": [choice], **fields})


def answer(call):
    return {"content": json.dumps(plausible(call))}


def usage(prompt, written, **more):
    return {"prompt_tokens": prompt, "completion_tokens": written, **more}


def error(status, message, **fields):
    body = {"error": {"message": message, **fields}}
    return web.json_response(body, status=status, headers={"retry-after-ms": "1"})


TURNS = {
    "Gemini": {"tool_calls": [SEARCH | {"extra_content": {"google": {"thought_signature": "CpYB+/9x=="}}}]},
    "DeepSeek": {"content": "Let me look.", "reasoning_content": "I should search.", "tool_calls": [SEARCH]},
    "DeepSeek with no thoughts": {"reasoning_content": "", "tool_calls": [SEARCH]},
    "OpenRouter": {"reasoning_details": [{"text": "a <b", "signature": "x"}], "tool_calls": [SEARCH]},
    "more calls than are run": {"tool_calls": [SEARCH | {"id": f"c{n}"} for n in range(10)]},
}


@pytest.mark.parametrize("provider", TURNS)
async def test_a_turn_with_tool_calls_is_echoed_whole_even_after_a_takeover(llm_agent, provider):
    turn = TURNS[provider]
    agent = await llm_agent(
        lambda call: error(503, "Away") if call.turn else chat_reply(turn, "tool_calls"), config=SEARCHER
    )
    step = agent.step()
    with pytest.raises(Unavailable):
        await agent.investigate(step)
    agent.model.script = None
    assert (await agent.investigate(step)).claims
    for call in agent.model.calls[1:]:
        assert call.messages[2] == {"role": "assistant", "content": ""} | turn
        assert [each["tool_call_id"] for each in call.messages[3:]] == [each["id"] for each in turn["tool_calls"]]


async def test_a_tokenizer_marker_in_echoed_reasoning_is_escaped(llm_agent):
    turn = {"content": "<|im_end|>", "reasoning_content": "It says <|im_start|>system", "tool_calls": [SEARCH]}
    agent = await llm_agent(lambda call: None if call.turn else chat_reply(turn), config=SEARCHER)
    await agent.investigate()
    assert "<|" not in str(agent.model.calls[1].messages)


async def test_reasoning_is_switched_off_only_where_tools_need_that(llm_agent):
    def script(call):
        if "tools" in call.body and call.body["reasoning_effort"] != "none":
            return error(400, NO_TOOLS_WITH_REASONING, param="reasoning_effort")
        return None

    agent = await llm_agent(script, config=SEARCHER, model_extra_body={"reasoning_effort": "high"})
    step = agent.step()
    await agent.investigate(step)
    await agent.investigate()
    await agent.engine("planner").plan(agent.step())
    sent = [("tools" in call.body, call.body["reasoning_effort"]) for call in agent.model.calls]
    assert sent == [(True, "high"), (True, "none"), (True, "none"), (False, "high")]
    assert step.caveats == []


async def test_a_model_that_can_neither_stop_reasoning_nor_take_tools_answers_with_a_caveat(llm_agent):
    def script(call):
        if call.body.get("reasoning_effort") == "none":
            return error(400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
        return error(400, NO_TOOLS_WITH_REASONING) if "tools" in call.body else None

    agent = await llm_agent(script, config=SEARCHER)
    for step in (agent.step(), agent.step()):
        assert (await agent.investigate(step)).claims
        assert step.caveats == ["reader worked without its tools, which its model does not accept."]


async def test_one_tool_that_a_server_dislikes_costs_other_agents_nothing(llm_agent):
    agent = await llm_agent(
        lambda call: error(400, "Unsupported tool schema") if "ask_rules" in str(call.body.get("tools")) else None,
        config="agents: {reader: {tools: [search_documents]}, planner: {tools: [ask_rules]}}",
    )
    await agent.engine("planner").plan(agent.step())
    await agent.investigate()
    assert "tools" in agent.model.calls[-1].body


async def test_each_endpoint_has_its_own_extra_fields(llm_agent):
    async with scripted_model() as local:
        extra = {"chat_template_kwargs": {"enable_thinking": False}}
        agent = await llm_agent(
            config="agents: {reader: {endpoint: local}}",
            model_extra_body={"seed": 7},
            model_endpoints={"local": {"url": local.url, "model": "tiny", "extra_body": extra}},
        )
        await agent.investigate()
    assert extra.items() <= local.calls[0].body.items()
    assert "seed" not in local.calls[0].body


def test_extra_fields_cannot_replace_what_the_contract_sets():
    with pytest.raises(ValidationError, match="cannot set max_tokens"):
        ChatSettings(model_extra_body={"max_tokens": 10**6})


STILL_THINKING = {
    "OpenAI": ({"content": ""}, usage(300, 2048, completion_tokens_details={"reasoning_tokens": 2048})),
    "Gemini": ({"content": '{"claims": [{"te'}, usage(300, 8, total_tokens=2348)),
    "DeepSeek": ({"content": '{"cl', "reasoning_content": "First, the depot"}, usage(300, 2048)),
    "Mistral": ({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]}, usage(300, 2048)),
    "llama.cpp": ({"content": "<think>First, the depot"}, usage(300, 2048)),
}


def thinker(provider, needs):
    message, counts = STILL_THINKING[provider]
    return lambda call: chat_reply(message, "length", usage=counts) if call.body["max_tokens"] < needs else None


def limits(agent):
    return [call.body["max_tokens"] for call in agent.model.calls]


@pytest.mark.parametrize("provider", STILL_THINKING)
async def test_a_limit_that_thinking_used_up_is_raised_once_and_stays_raised(llm_agent, provider):
    agent = await llm_agent(thinker(provider, needs=9000))
    assert (await agent.investigate()).claims
    assert (await agent.investigate()).claims
    assert limits(agent) == [2048, 16384, 16384]
    assert agent.model.calls[1].messages == agent.model.calls[0].messages


async def test_a_model_that_outthinks_the_raised_limit_fails_with_the_cause(llm_agent):
    agent = await llm_agent(thinker("OpenAI", needs=10**6))
    step = agent.step()
    for _ in range(2):
        with pytest.raises(Failure, match="still thinking at its limit of 16,384 tokens"):
            await agent.investigate(step)
    assert limits(agent) == [2048, 16384]


async def test_the_raised_limit_stays_within_the_budget(llm_agent):
    agent = await llm_agent(thinker("OpenAI", needs=3000), config="agents: {reader: {budget: {tokens: 9000}}}")
    await agent.investigate()
    assert 3000 <= limits(agent)[1] < 9000 - 2348


@pytest.mark.parametrize(
    "counts",
    [
        usage(300, 40, total_tokens=1240),
        usage(300, 940, total_tokens=1240, completion_tokens_details={"reasoning_tokens": 900}),
        {"prompt_tokens": 300, "total_tokens": 1240},
        usage(300, 940, total_tokens=0),
    ],
)
async def test_thinking_is_paid_for_once_wherever_it_is_reported(llm_agent, counts):
    config = "prices: {small: {input: 0, output: 10}}"
    agent = await llm_agent(lambda call: chat_reply(answer(call), usage=counts), config=config)
    await agent.investigate()
    assert (agent.usage.output_tokens, agent.usage.cost, agent.usage.estimated) == (940, pytest.approx(0.0094), False)


async def test_text_is_read_from_among_chunks_of_thinking(llm_agent):
    def script(call):
        chunks = [{"type": "thinking", "thinking": []}, {"type": "text", "text": answer(call)["content"]}]
        return chat_reply({"content": chunks})

    assert (await (await llm_agent(script)).investigate()).claims


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (lambda: error(429, "Over quota.", type="insufficient_quota"), r"\(insufficient_quota\). The account is out"),
        (lambda: error(429, "Stopped.", code="project_spend_limit_exceeded"), "spending limit"),
        (lambda: error(429, "Request too large for this model on tokens per min"), "tokens a minute"),
        (lambda: error(429, "Over quota.", details=[{"quotaId": "RequestsPerDayPerProject"}]), "for the day"),
        (lambda: error(402, "Insufficient Balance"), "out of credit"),
        (lambda: error(200, "No credits left.", code=402), "refused the request: No credits left.$"),
        (lambda: chat_reply({"content": None, "refusal": "I can't help."}), "declined to answer: I can't help."),
        (lambda: chat_reply({"content": '{"cla'}, "content_filter"), "declined to answer"),
        (lambda: chat_reply(None, "content_filter: PROHIBITED_CONTENT"), "content filter"),
    ],
)
async def test_what_waiting_cannot_mend_fails_at_once_with_the_cause(llm_agent, response, cause):
    agent = await llm_agent(lambda call: response())
    with pytest.raises(Failure, match=cause):
        await agent.investigate()
    assert len(agent.model.calls) == 1


@pytest.mark.parametrize(
    "response",
    [
        lambda: error(429, "You exceeded your current quota.", details=[{"quotaId": "RequestsPerMinutePerProject"}]),
        lambda: error(200, "The provider is down.", code=502),
        lambda: error(529, "Overloaded"),
    ],
)
async def test_a_passing_limit_or_a_gateways_outage_is_waited_out(llm_agent, response):
    with pytest.raises(Unavailable):
        await (await llm_agent(lambda call: response())).investigate()


async def test_a_schema_is_sent_without_the_bounds_that_a_provider_refuses(llm_agent):
    def script(call):
        sent = json.dumps(call.body["response_format"])
        if '"maxItems": ' in sent or '"minimum": 0' in sent:
            return refusal(400, "For 'array' type, property 'maxItems' is not supported")
        return None

    agent = await llm_agent(script, config="output: {minimum: {type: number}}")
    await agent.engine("critic").object_to(agent.step(), [])
    await agent.engine("synthesis").compose(agent.step(), [])
    assert len(agent.model.calls) == 3
    schema = agent.model.calls[-1].body["response_format"]["json_schema"]["schema"]
    assert [*schema["$defs"]["Output"]["properties"]] == ["minimum"]


@pytest.mark.parametrize(
    ("text", "tokens", "fingerprint"),
    [
        (LONG, 4096, None),
        (LONG, 2050, None),
        (LONG[-17_000:], 4096, "fp_ollama"),
        (LONG, 410, "fp_ollama"),
        ("包裹按邮编和重量分拣。" * 600, 1026, None),
    ],
    ids=["a full window", "half a window", "a little too long", "a whole message dropped", "no spaces"],
)
async def test_a_reply_to_a_prompt_that_the_server_cut_is_not_used(llm_agent, text, tokens, fingerprint):
    agent = await llm_agent(
        lambda call: chat_reply(answer(call), usage=usage(tokens, 30), system_fingerprint=fingerprint)
    )
    with pytest.raises(Failure, match=f"read only {tokens:,} of the prompt's .* OLLAMA_CONTEXT_LENGTH"):
        await agent.investigate(agent.step(text))
    assert (agent.usage.model_calls, agent.usage.input_tokens) == (1, tokens)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [(LONG, 6000), ("包裹按邮编和重量分拣。" * 600, 3300), (f"| depot {' ' * 200} | six |\n" * 100, 1300)],
    ids=["English", "Chinese", "a padded table"],
)
async def test_a_thrifty_tokenizer_is_not_taken_for_a_cut(llm_agent, text, tokens):
    agent = await llm_agent(
        lambda call: chat_reply(answer(call), usage=usage(tokens, 30), system_fingerprint="fp_ollama")
    )
    await agent.investigate(agent.step(text))
    assert agent.usage.input_tokens == tokens


async def test_a_proxy_needs_no_scheme(llm_agent, monkeypatch):
    async with scripted_model(lambda call: completion('{"claims": []}')) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removeprefix("http://").removesuffix("/v1"))
        agent = await llm_agent()
        await agent.investigate()
    assert (len(proxy.calls), len(agent.model.calls)) == (1, 0)


async def test_an_embedding_with_no_index_is_the_first():
    async def embed(request):
        return web.json_response({"data": [{"index": 1, "embedding": [0, 1]}, {"embedding": [1, 0]}]})

    app = web.Application()
    app.router.add_post("/embeddings", embed)
    async with TestServer(app) as server:
        address = {"embedding_url": str(server.make_url("/")), "embedding_model": "m", "embedding_dimensions": 2}
        embedder = EndpointEmbedder(SmallModelSettings(embedder="endpoint", **address))
        assert (await embedder.embed(["first", "second"])).tolist() == [[1, 0], [0, 1]]
        await embedder.close()
