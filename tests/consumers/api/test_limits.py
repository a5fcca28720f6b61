"""Usage, limits and waiting tasks over HTTP, with no Kafka."""

from tests.support.server import DEPOT, OUTAGE, fact, ok, refused


async def test_a_task_beyond_the_rate_says_why_it_waits_and_ends_once_the_limit_is_lifted(tenant):
    owner, service = await tenant.client(rights=["limit"]), await tenant.client(may_assert_facts=True)
    ok(await owner.put("/v1/limits", json={"tasks_per_second": 0.0001}))
    for n in range(1000):  # A server notices a new limit within half a second.
        if (reply := await service.post("/v1/tasks?wait=0", json=OUTAGE | {"id": f"t{n}"})).status_code == 202:
            break
    assert ok(reply, 202)["waiting_for"] == "WAITING_FOR_RATE"
    assert int(ok(await service.get("/v1/limits"))["waiting_tasks"]) == 1

    ok(await owner.put("/v1/limits", json={}))
    assert "high" in ok(await service.get(f"/v1/tasks/t{n}?wait=60"))["answer"]
    (line,) = ok(await service.get("/v1/usage"))["lines"]
    assert (line["tenant"], line["team"], int(line["tasks"])) == (tenant.name, "default", n + 1)


async def test_a_tenants_own_services_cannot_lift_its_limits(tenant):
    assert refused(await (await tenant.operator()).put("/v1/limits", json={}))[0] == 403
    owner = await tenant.client(rights=["limit", "read"])
    assert refused(await owner.put("/v1/limits", json={"tenant": "other"})) == (403, "tenant")
    assert refused(await owner.put("/v1/limits", json={"cost": -1})) == (422, "cost")
    assert refused(await owner.get("/v1/usage?since=2030-02-01&until=2030-01-01")) == (422, "since")


async def test_a_key_for_one_team_sees_only_its_usage(tenant):
    ok(await (await tenant.client()).post("/v1/tasks", json=DEPOT))
    other = await tenant.client(teams=["other"])
    assert ok(await other.get("/v1/usage"))["lines"] == []
    assert refused(await other.get("/v1/usage?team=default")) == (403, "team")
    assert refused(await other.get("/v1/limits"))[0] == 403


async def test_a_user_names_a_command_by_the_id_that_they_gave_it(tenant):
    ana = await tenant.client(user="ana")
    asked = {"id": "t", "question": "Where does Ana live?", "after": ["moved"]}
    assert ok(await ana.post("/v1/tasks?wait=0", json=asked), 202)["waiting_for"] == "WAITING_FOR_COMMANDS"
    ok(await ana.post("/v1/memory-commands", json={"id": "moved", "add": {"memories": [fact("Ana lives in Rome.")]}}))
    assert "Rome" in ok(await ana.get("/v1/tasks/t?wait=60"))["answer"]


async def test_a_follower_that_is_rejected_after_waiting_tells_its_caller(tenant):
    operator = await tenant.operator()
    ok(await operator.post("/v1/tasks?wait=0", json=OUTAGE | {"id": "case", "after": ["c"]}), 202)
    assert (
        ok(await operator.post("/v1/tasks?wait=0", json={"id": "next", "follows": "case"}), 202)["waiting_for"]
        == "WAITING_FOR_CASE"
    )
    ok(await operator.post("/v1/memory-commands", json={"id": "c", "add": {"memories": [fact("It rains.")]}}))
    reply = await operator.get("/v1/tasks/next?wait=60")
    assert refused(reply)[0] == 422
    assert "rejected" in reply.json()["detail"]
