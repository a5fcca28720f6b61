import json
from dataclasses import replace

import pytest

from tests.pipeline.engines.llm.conftest import Notebook
from tests.support.scripted_model import calls_tool, claim, completion
from veche_pipeline.roles.inspection import inspect
from veche_schemas.errors import Failure
from veche_schemas.json_form import from_dict
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Claim, Evidence

TOOLS = '''
from veche_pipeline.tools import Observation, Task, inspector, link, tool

RAN = []

@tool
def order_status(task: Task, order: int) -> dict:
    """Where an order is."""
    RAN.append("order_status")
    return {"order": order, "of": task.user, "note": "password=Tr0ub4dor&3", "state": ["shipped"][order]}

@tool
async def pay_out(amount: float) -> str:
    """Sends money."""
    RAN.append("pay_out")
    return "Paid."

@inspector
def broken(task: Task):
    raise KeyError("sku")

@inspector
def misspelt(task: Task):
    yield Observation(facts=[link("x", "a", "Nonsense")])
'''
CLERK = "agents: {clerk: {tools: [order_status, search_documents], budget: {steps: 3}}}"


def ran(agent):
    return agent.team.tools["pay_out"].function.__globals__["RAN"]


def first_calls(name, **arguments):
    return lambda call: None if call.turn else calls_tool(name, **arguments)


async def test_a_tools_result_reaches_the_model_without_secrets_and_can_be_cited(llm_agent):
    agent = await llm_agent(first_calls("order_status", order=0), config=CLERK, tools=TOOLS)
    step = agent.step()
    (source,) = (await agent.investigate(step)).sources
    assert json.loads(source.text) == {
        "order": 0,
        "of": "ana",
        "note": "password=[secret:password]",
        "state": "shipped",
    }
    assert agent.model.calls[1].tool_results[0]["document"]["ref"] == source.id
    assert [*agent.model.calls[0].body["tools"][0]["function"]["parameters"]["properties"]] == ["order"]
    assert (await agent.investigate(step)).sources == [source]
    assert ran(agent) == ["order_status"]


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("pay_out", {"amount": 9}, "no such tool"),
        ("order_status", {"order": "all"}, "order: Input should be a valid integer"),
        ("order_status", {"order": 0, "task": {"user": "ben"}}, "task: Extra inputs"),
    ],
)
async def test_an_unlisted_tool_or_a_bad_argument_runs_nothing(llm_agent, name, arguments, error):
    agent = await llm_agent(first_calls(name, **arguments), config=CLERK, tools=TOOLS)
    assert (await agent.investigate()).claims
    assert error in agent.model.calls[1].tool_results[0]["error"]
    assert ran(agent) == []


async def test_a_tool_that_breaks_is_reported_to_the_model_and_is_no_evidence(llm_agent):
    agent = await llm_agent(first_calls("order_status", order=5), config=CLERK, tools=TOOLS)
    assert not (await agent.investigate()).sources
    assert "tools.py:10: IndexError" in str(agent.model.calls[1].tool_results)


@pytest.mark.parametrize(("name", "cause"), [("broken", "tools.py:20: KeyError"), ("misspelt", "no class Nonsense")])
async def test_a_faulty_inspector_fails_the_work(llm_agent, name, cause):
    agent = await llm_agent(config=f"agents: {{clerk: {{tools: [{name}]}}}}", tools=TOOLS)
    with pytest.raises(Failure, match=cause):
        await inspect(agent.step(), agent.team.config.roster["clerk"])


async def test_a_model_that_only_calls_tools_ends_at_its_step_budget(llm_agent):
    agent = await llm_agent(lambda call: calls_tool("order_status", order=0), config=CLERK, tools=TOOLS)
    with pytest.raises(Failure, match="budget of 3 steps") as raised:
        await agent.investigate()
    assert raised.value.error.code == ERROR_CODE_LIMIT
    assert ["tools" in call.body for call in agent.model.calls] == [True, True, False]
    assert len(ran(agent)) == 2


@pytest.mark.parametrize(("budget", "named"), [("{tokens: 1500}", "1,500 tokens"), ("{cost: 0.003}", "0.003 in cost")])
async def test_no_call_is_made_that_the_budget_cannot_pay_for(llm_agent, budget, named):
    config = f"agents: {{clerk: {{budget: {budget}}}}}\nprices: {{small: {{input: 2, output: 4}}}}"
    agent = await llm_agent(lambda call: completion("Hm.", usage=(1000, 200)), config=config)
    with pytest.raises(Failure, match=named):
        await agent.investigate()
    (call,) = agent.model.calls
    assert call.body["max_tokens"] < 1500
    assert (agent.usage.input_tokens, agent.usage.output_tokens, agent.usage.cost) == (1000, 200, pytest.approx(0.0028))


async def test_claims_beyond_the_contract_are_cut(llm_agent):
    agent = await llm_agent(
        lambda call: {"claims": [claim("Six.", "d1")] * 5}, config="agents: {a: {output: {claims: 2}}}"
    )
    assert len((await agent.investigate()).claims) == 2


async def test_an_agent_sees_no_memory_outside_its_contract_even_through_a_claim(llm_agent):
    reads = "{reads: {kinds: [fact], scopes: [tenant, project]}}"
    agent = await llm_agent(
        config=f"agents: {{planner: {reads}, specialist: {reads}, critic: {reads}, synthesis: {reads}}}"
    )
    closed = [{"kind": "constraint"}, {"sensitivity": "personal"}, {"user": "ana", "project": "shop"}]
    records = [{"text": "Hidden.", **traits} for traits in closed] + [{"text": "Open.", "project": "shop"}]
    memories = [from_dict({"id": f"m{n}", "kind": "fact", **record}, Memory) for n, record in enumerate(records)]
    claims = [Claim(text=memory.text, evidence=[Evidence(ref=memory.id, quote=memory.text)]) for memory in memories]
    step = agent.step(memories=memories)
    await agent.engine("planner").plan(step)
    await agent.investigate(step)
    await agent.engine("critic").object_to(step, claims)
    await agent.engine("synthesis").compose(step, claims)
    assert [("Open." in str(call.body), "Hidden." in str(call.body)) for call in agent.model.calls] == [
        (True, False)
    ] * 4
    assert [each["number"] for each in agent.model.calls[2].data["claims"]] == [4]


async def test_a_long_document_is_shown_by_its_nearest_passages_and_the_rest_can_be_searched(llm_agent):
    filler = "Parcels are sorted by postcode and weight. " * 2000
    text = f"{filler}The depot opens at six. {filler}Pallets need a forklift. {filler}"
    agent = await llm_agent(first_calls("search_documents", query="forklift"), config=CLERK, tools=TOOLS)
    finding = await agent.investigate(agent.step(text))
    assert finding.claims[0].text == "The depot opens at six."
    assert len(agent.model.calls[0].messages[1]["content"]) < 40_000
    assert "Pallets need a forklift." in agent.model.calls[1].tool_results[0][0]["text"]


async def test_a_reasoners_failure_shows_a_model_nothing_of_the_memories_that_it_quotes(llm_agent):
    class Overloaded:
        async def decide(self, task, **_):
            raise Failure(ERROR_CODE_LIMIT, "salary(ana, 987654) has too many consequences.")

    def script(call):
        return {"claims": []} if call.turn else calls_tool("ask_rules", asks=["Rich(?x)"])

    agent = await llm_agent(script, config="agents: {specialist: {tools: [ask_rules]}}")
    agent.services = replace(agent.services, memories=Overloaded())
    journal = Notebook()
    await agent.investigate(agent.step(journal=journal))
    assert "Ask for less" in agent.model.calls[1].tool_results[0]["error"]
    assert b"987654" not in b"".join(journal.entries.values())
