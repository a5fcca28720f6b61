import json

import jsonschema
import pytest

from tests.support.scripted_model import claim, scripted_model
from tests.support.server import OUTAGE, fact, mcp_client, served
from veche_consumers.settings import Settings


async def call(agent, name, arguments):
    (tool,) = [tool for tool in (await agent.list_tools()).tools if tool.name == name]
    jsonschema.validate(arguments, tool.input_schema)
    result = await agent.call_tool(name, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_remembers_recalls_and_gets_an_answer(tenant, mode):
    async with mcp_client(await tenant.client(user="ana", may_assert_facts=True), mode=mode) as agent:
        receipt = await call(agent, "remember", fact("Ana lives in Berlin."))
        assert receipt["status"] == "MEMORY_STATUS_ACTIVE"
        recalled = await call(agent, "recall", {"question": "Where does Ana live?"})
        assert [memory["text"] for memory in recalled["memories"]] == ["Ana lives in Berlin."]
        result = await call(agent, "ask", {"question": "Where does Ana live?"})
        assert result["claims"][0]["evidence"] == [{"ref": receipt["id"], "quote": "Ana lives in Berlin."}]
        assert await call(agent, "get_result", {"task_id": result["task_id"]}) == result
        report = await call(agent, "check_rules", OUTAGE)
        assert report["conclusions"][0]["answers"][0]["bindings"] == {"p": "high"}


async def test_an_agent_gets_a_models_short_answer_with_its_basis_and_working(dsn, tmp_path, monkeypatch):
    fares = "The bus is 14 euros and the boat is 23 euros."
    total = claim("Both cost 37 euros.", "d1", fares) | {"working": "14 + 23 = 37"}
    reply = {"claims": [total], "short_answer": "37 euros", "objections": []}
    async with scripted_model(lambda _: reply) as model:
        for name, value in {"MODEL_URL": model.url, "MODEL": "scripted", "NLI": "false", "READER": "false"}.items():
            monkeypatch.setenv(f"VECHE_{name}", value)
        (tmp_path / "team.yaml").write_text("route: single")
        async with (
            served(Settings(postgres=dsn, data=tmp_path / "data", team=str(tmp_path))) as tenant,
            mcp_client(await tenant.client()) as agent,
        ):
            task = {"question": "What do both cost?", "documents": [{"id": "d1", "title": "Fares", "text": fares}]}
            result = await call(agent, "ask", task)
    total["evidence"][0]["location"] = "Fares"
    assert (result["short_answer"], result["claims"]) == ("37 euros", [total | {"basis": "BASIS_COMPUTED"}])


async def test_an_agent_gets_a_quoted_short_answer_or_else_the_nearest_passages(tenant):
    documents = [{"id": "d1", "text": "The ferry to the island leaves at seven."}]
    async with mcp_client(await tenant.client()) as agent:
        found = await call(agent, "ask", {"question": "When does the ferry leave?", "documents": documents})
        missed = await call(agent, "ask", {"question": "Who owns the ferry to the island?", "documents": documents})
    assert ("seven" in found["short_answer"], found["claims"][0]["basis"]) == (True, "BASIS_QUOTED")
    assert (missed["status"], missed["nearest"][0]["quote"]) == ("STATUS_ABSTAINED", documents[0]["text"])
    assert missed.keys().isdisjoint(["short_answer", "claims"])


async def test_what_an_agent_concludes_waits_for_review(tenant):
    async with mcp_client(await tenant.client(user="ana")) as agent:
        receipt = await call(agent, "remember", fact("Ana is probably rich.", source="model"))
        assert receipt["status"] == "MEMORY_STATUS_PENDING"
        assert "memories" not in await call(agent, "recall", {"question": "Is Ana rich?"})


async def test_a_key_is_offered_the_tools_that_it_may_use_and_the_teams_vocabulary(tenant):
    async with mcp_client(await tenant.client(rights=["read"])) as agent:
        tools = {tool.name: tool for tool in (await agent.list_tools()).tools}
    assert tools.keys() == {"get_result", "recall", "check_rules"}
    assert "raisedBy" in tools["check_rules"].description


async def test_a_bad_argument_comes_back_to_the_agent_with_its_field(tenant):
    async with mcp_client(await tenant.client()) as agent:
        result = await agent.call_tool("remember", fact("Ana rows.", kind="hobby"))
        assert (await agent.call_tool("get_result", {"task_id": "t9"})).structured_content["field"] == "task_id"
    assert result.is_error
    assert result.structured_content["field"] == "kind"
    assert "preference" in result.structured_content["detail"]


async def test_no_idle_stream_is_held_open(tenant):
    async with (await tenant.client()).stream("GET", "/mcp", headers={"Accept": "text/event-stream"}) as response:
        assert (response.status_code, response.headers.get("allow")) == (405, "POST")
