"""A key for one user reaches only the sessions and projects that are that user's or were granted to it."""

import pytest

from tests.support.deployment import veche
from tests.support.server import fact, mcp_client, ok, refused

QUESTION = {"question": "When does the roaster ship?"}
ASK = {"ask": ["VipCustomer(?c)"]}


async def share(tenant, name, **scope):
    memory = fact("The roaster ships in March.", id=name, source="operator", **scope)
    ok(await (await tenant.operator()).post("/v1/memories", json=memory))


async def recalled(client, **scope):
    return [memory["id"] for memory in ok(await client.post("/v1/recall", json=QUESTION | scope))["memories"]]


@pytest.mark.parametrize("kind", ["project", "session"])
async def test_no_route_or_tool_opens_a_shared_scope_without_a_grant(tenant, kind):
    scope = {kind: "roaster"}
    await share(tenant, "launch", **scope)
    ben = await tenant.client(user="ben", rights=["ask", "remember", "feedback", "erase"])
    assert refused(await ben.get("/v1/memories/launch")) == (404, "id")
    assert refused(await ben.delete("/v1/memories/launch"))[0] == 404
    assert refused(await ben.post("/v1/memory-commands", json={"feedback": {"ids": ["launch"]}}))[0] == 404
    assert refused(await ben.post("/v1/memories", json=fact("So it is.", derived_from=["launch"])))[0] == 404
    assert ok(await ben.get("/v1/memories"))["memories"] == []
    bodies = {"tasks": QUESTION, "recall": QUESTION, "check": ASK, "memories": fact("The roaster ships in March.")}
    for route, body in bodies.items():
        assert refused(await ben.post(f"/v1/{route}", json=body | scope)) == (403, kind), route
    async with mcp_client(ben) as agent:
        for tool, body in zip(("ask", "recall", "check_rules", "remember"), bodies.values(), strict=True):
            result = await agent.call_tool(tool, body | scope)
            assert (result.is_error, "was not granted" in result.content[0].text) == (True, True), tool

    granted = await tenant.client(user="ben", **{f"{kind}s": ["roaster"]})
    assert await recalled(granted, **scope) == ["launch"]
    assert ok(await granted.get("/v1/memories/launch"))["memory"][kind] == "roaster"
    assert await recalled(await tenant.client(), **scope) == ["launch"]


async def test_a_session_is_the_users_who_alone_has_had_tasks_in_it(tenant):
    ana, ben = await tenant.client(user="ana"), await tenant.client(user="ben")
    for client, session in ((ana, "hers"), (ana, "both"), (ben, "both")):
        ok(await client.post("/v1/tasks", json=ASK | {"session": session}))
    for session in ("hers", "both"):
        await share(tenant, session, session=session)

    assert await recalled(ana, session="hers") == ["hers"]
    statuses = [
        (await each.get(f"/v1/memories/{name}")).status_code for each in (ana, ben) for name in ("hers", "both")
    ]
    assert statuses == [200, 404, 404, 404]
    assert refused(await ben.post("/v1/tasks", json=ASK | {"session": "hers"})) == (403, "session")


async def test_a_granted_project_opens_none_of_its_sessions(tenant):
    await share(tenant, "draft", project="roaster", session="chat")
    ben = await tenant.client(user="ben", projects=["roaster"])
    for scope in ({"session": "chat"}, {"session": "chat", "project": "roaster"}):
        assert refused(await ben.post("/v1/tasks", json=ASK | scope)) == (403, "session")
    assert refused(await ben.get("/v1/memories/draft"))[0] == 404


async def test_users_name_projects_of_their_own_without_a_grant(tenant):
    ana, ben = await tenant.client(user="ana"), await tenant.client(user="ben")
    receipt = ok(await ana.post("/v1/memories", json=fact("The roaster ships in March.", project="kitchen")))
    assert [await recalled(each, project="kitchen") for each in (ana, ben)] == [[receipt["id"]], []]


def test_the_command_line_grants_projects_only_to_a_key_for_one_user(server, monkeypatch):
    monkeypatch.setenv("VECHE_POSTGRES", server.dsn)
    create = "key", "create", "app", "--tenant", "grants", "--project", "roaster", "--project", "kitchen"
    assert '"projects":["roaster","kitchen"]' in veche(*create, "--user", "ben", "--json").stdout.replace(" ", "")
    assert "only to a key for one user" in veche(*create).stderr
