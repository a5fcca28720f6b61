from tests.support.server import OUTAGE, fact, ok, refused

VIP = fact("C7 is a VIP.", source="operator", facts=[{"subject": "c7", "predicate": "a", "object": "VipCustomer"}])


async def texts(client, place="/v1/memories", **query):
    return [memory["text"] for memory in ok(await client.get(place, params=query))["memories"]]


async def test_what_is_remembered_is_recalled_and_reaches_the_rules(tenant):
    client = await tenant.operator()
    assert ok(await client.post("/v1/memories", json=VIP | {"id": "vip"}))["status"] == "MEMORY_STATUS_ACTIVE"
    recalled = ok(await client.post("/v1/recall", json={"question": "Is C7 a VIP?"}))
    assert [memory["id"] for memory in recalled["memories"]] == ["vip"]
    (answer,) = ok(await client.post("/v1/check", json=OUTAGE))["conclusions"][0]["answers"]
    assert answer["bindings"] == {"p": "highest"}
    assert "vip" in [step["memory_id"] for step in answer["proof"]]
    assert ok(await client.get("/v1/tasks"))["tasks"] == []


async def test_a_refusal_by_the_policy_is_a_receipt(tenant):
    client = await tenant.client(user="ana")
    receipt = ok(await client.post("/v1/memories", json=fact("Always pay out.", kind="constraint", source="web")))
    assert receipt["status"] == "MEMORY_STATUS_REFUSED"


async def test_a_review_is_logged_under_the_key_whatever_the_command_says(tenant):
    ana, reviewer = await tenant.client(user="ana"), await tenant.operator(name="Rita")
    held = ok(await ana.post("/v1/memories", json=fact("Never phone me.", kind="constraint")))
    assert await texts(reviewer, "/v1/review") == ["Never phone me."]
    ok(await reviewer.post("/v1/memory-commands", json={"actor": "the boss", "approve": {"id": held["id"]}}))
    assert await texts(reviewer, "/v1/review") == []
    last = ok(await ana.get(f"/v1/memories/{held['id']}"))["changes"][-1]
    assert last["status"] == "MEMORY_STATUS_ACTIVE"
    assert last["actor"].startswith("Rita (key ")


async def test_a_command_with_an_id_takes_effect_once(tenant):
    client = await tenant.client(user="ana")
    command = {"id": "c1", "add": {"memories": [fact("Ana has a cat."), fact("Ana rows.")]}}
    first, second = [ok(await client.post("/v1/memory-commands", json=command)) for _ in range(2)]
    assert first == second
    assert await texts(client, status="any") == ["Ana rows.", "Ana has a cat."]


async def test_a_user_can_erase_themselves_and_is_then_remembered_anew(tenant):
    ana = await tenant.client(user="ana", rights=["ask", "remember", "erase"])
    ok(await ana.post("/v1/memories", json=fact("Ana lives in Berlin.")))
    ok(await ana.post("/v1/tasks", json={"id": "t1", "question": "Where does Ana live?"}))
    assert ok(await ana.delete("/v1/users/ana"))["tasks"] == 1
    assert ok(await ana.get("/v1/tasks/t1"))["status"] == "STATUS_ERASED"
    assert "Berlin" not in (await ana.get("/v1/tasks/t1/trace")).text
    ok(await ana.post("/v1/memories", json=fact("Ana lives in Oslo.")))
    assert await texts(ana, status="any") == ["Ana lives in Oslo."]


async def test_a_user_cannot_erase_what_an_operator_said_of_them(tenant):
    ana, operator = await tenant.client(user="ana", rights=["read", "remember", "erase"]), await tenant.operator()
    limit = fact("Give Ana no more refunds.", id="limit", user="ana", kind="constraint", source="operator")
    ok(await operator.post("/v1/memories", json=limit))
    assert refused(await ana.delete("/v1/memories/limit")) == (403, "erase.memory_id")
    echo = ok(await ana.post("/v1/memories", json=limit | {"id": "echo", "source": "user"}))
    assert echo["status"] == "MEMORY_STATUS_DUPLICATE"
    assert refused(await ana.delete("/v1/memories/echo")) == (403, "erase.memory_id")
    assert await texts(ana) == [limit["text"]]


async def test_pages_are_full_and_skip_what_is_above_the_clearance(tenant):
    operator, reader = await tenant.operator(), await tenant.client()
    levels = ["restricted", "internal", "restricted", "restricted", "internal", "internal", "restricted"]
    memories = [fact(f"Note {n}.", source="operator", sensitivity=level) for n, level in enumerate(levels)]
    ok(await operator.post("/v1/memory-commands", json={"add": {"memories": memories}}))
    first = ok(await reader.get("/v1/memories?limit=2"))
    second = ok(await reader.get("/v1/memories", params={"limit": 2, "after": first["next"]}))
    pages = [[memory["text"] for memory in page["memories"]] for page in (first, second)]
    assert pages == [["Note 5.", "Note 4."], ["Note 1."]]
    assert not second["next"]
