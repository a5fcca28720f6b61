"""What an erasure would remove, and its receipt afterwards."""

from tests.support.server import OUTAGE, fact, ok, refused

VIP = [{"subject": "c7", "predicate": "a", "object": "VipCustomer"}]


async def test_a_preview_counts_what_the_erasure_then_removes_and_changes_nothing(tenant):
    operator = await tenant.operator()
    ok(await operator.post("/v1/memories", json=fact("C7 is a VIP.", id="vip", source="operator", facts=VIP)))
    for user in ("ana", "ben"):
        ok(await operator.post("/v1/tasks", json=OUTAGE | {"id": user, "user": user}))
    ok(await operator.post("/v1/tasks", json={"id": "other", "ask": ["Ticket(t9)"]}))

    preview = ok(await operator.get("/v1/erasure-preview?memory_id=vip"))
    assert [task["task_id"] for task in preview["shown_tasks"]] == ["ben", "ana"]
    assert [memory["text"] for memory in preview["shown_memories"]] == ["C7 is a VIP."]
    assert ok(await operator.get("/v1/tasks/ana"))["status"] == "STATUS_ANSWERED"
    assert ok(await operator.get("/v1/erasures"))["erasures"] == []

    receipt = ok(await operator.delete("/v1/memories/vip"))
    assert (receipt["memories"], receipt["tasks"]) == (preview["memories"], preview["tasks"]) == (1, 2)


async def test_a_name_that_differs_in_case_is_no_such_user(tenant):
    operator = await tenant.operator()
    ok(await operator.post("/v1/memories", json=fact("Zoe has a cat.", user="zoe")))

    preview = ok(await operator.get("/v1/erasure-preview?user=Zoe"))
    assert (preview["no_such_user"], preview["memories"], preview["similar_users"]) == (True, 0, ["zoe"])
    assert ok(await operator.delete("/v1/users/Zoe"))["no_such_user"]
    assert not ok(await operator.delete("/v1/users/zoe"))["no_such_user"]


async def test_a_preview_shows_only_what_its_caller_may_read(tenant):
    operator = await tenant.operator()
    for user, text in [("zoe", "Zoe has a cat."), ("zoe", "Write to zoe@example.org."), ("ZOE", "She sails.")]:
        ok(await operator.post("/v1/memories", json=fact(text, user=user)))

    async def seen(**grants):
        preview = ok(await (await tenant.client(**grants)).get("/v1/erasure-preview?user=zoe"))
        return preview["memories"], [memory["text"] for memory in preview["shown_memories"]], preview["similar_users"]

    assert await seen(rights=["erase"]) == (2, [], ["ZOE"])
    assert await seen(rights=["erase", "read"], user="zoe") == (2, ["Zoe has a cat."], [])
    assert refused(await operator.get("/v1/erasure-preview"))[0] == 422


async def test_a_receipt_is_found_again_with_who_asked_and_what_was_named(tenant):
    operator = await tenant.operator(name="Petra")
    for user in ("ana", "ben"):
        ok(await operator.post("/v1/memories", json=fact("They row.", id=user, user=user)))
    of_ana, of_memory = ok(await operator.delete("/v1/users/ana")), ok(await operator.delete("/v1/memories/ben"))

    record = ok(await operator.get(f"/v1/erasures/{of_ana['revision']}"))
    assert (record["target"], record["receipt"]) == ({"user": "ana"}, of_ana)
    assert record["actor"].startswith("Petra (key ")
    assert of_ana["checked"]
    assert ok(await operator.get("/v1/erasures?user=ana"))["erasures"] == [record]
    first = ok(await operator.get("/v1/erasures?limit=1"))
    assert [(each["target"], each["receipt"]) for each in first["erasures"]] == [({"memory_id": "ben"}, of_memory)]
    assert ok(await operator.get(f"/v1/erasures?limit=1&after={first['next']}")) == {"erasures": [record], "next": ""}
    assert refused(await operator.get("/v1/erasures/1"))[0] == 404
