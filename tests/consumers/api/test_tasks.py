import asyncio
import json

import pytest

from tests.support.deployment import until
from tests.support.server import DEPOT, DISPUTE, OUTAGE, fact, ok, refused, served
from veche_consumers.settings import Settings


@pytest.fixture
def settings(dsn, tmp_path):
    return Settings(postgres=dsn, data=tmp_path, team="support", drain_seconds=0, lease_seconds=1, open_tasks=2)


async def events(lines):
    async for line in lines:
        if line.startswith("event: "):
            yield line.removeprefix("event: "), json.loads((await anext(lines)).removeprefix("data: "))


async def test_a_task_is_answered_and_can_be_read_again(tenant):
    client = await tenant.client()
    result = ok(await client.post("/v1/tasks", json=DEPOT | {"id": "chat/41 ü%2F?"}))
    assert (result["status"], result["tenant"]) == ("STATUS_ANSWERED", tenant.name)
    assert result["claims"][0]["evidence"] == [{"ref": "hours", "quote": "The depot opens at six.", "location": ""}]
    place = "/v1/tasks/chat%2F41%20%C3%BC%252F%3F"
    assert ok(await client.get(place)) == result
    assert ok(await client.post("/v1/tasks", json=DEPOT | {"id": "chat/41 ü%2F?"})) == result
    trace = ok(await client.get(f"{place}/trace"))
    assert [step["role"] for step in trace["steps"]][:4] == ["intake", "specialist", "critic", "synthesis"]


async def test_the_prefix_of_a_users_ids_does_not_empty_the_typed_output(tenant):
    ana = await tenant.client(user="ana", may_assert_facts=True)
    assert ok(await ana.post("/v1/tasks", json=OUTAGE | {"id": "t"}))["output"]["priority"] == "high"


async def test_an_id_with_other_content_is_a_conflict(tenant):
    client = await tenant.operator()
    first = ok(await client.post("/v1/tasks", json=OUTAGE | {"id": "t1"}))
    assert refused(await client.post("/v1/tasks", json=DEPOT | {"id": "t1"})) == (409, "id")
    assert ok(await client.get("/v1/tasks/t1")) == first


async def test_of_racing_tasks_with_one_id_only_the_winner_gets_the_result(tenant):
    client = await tenant.operator()
    bodies = [{"id": "t1", "ask": [f"Ticket(t{n})"]} for n in range(8)]
    responses = await asyncio.gather(*(client.post("/v1/tasks", json=body) for body in bodies))
    assert sorted(response.status_code for response in responses) == [200] + [409] * 7
    ((body, winner),) = [pair for pair in zip(bodies, responses, strict=True) if pair[1].status_code == 200]
    assert [conclusion["ask"] for conclusion in winner.json()["conclusions"]] == body["ask"]


async def test_pages_list_every_task_once_and_newest_first(tenant):
    client = await tenant.operator()
    for n in range(5):
        ok(await client.post("/v1/tasks", json=OUTAGE | {"id": f"t_{n}"}))
    listed, after = [], ""
    for size in (2, 2, 1):
        page = ok(await client.get("/v1/tasks", params={"limit": 2, "after": after}))
        assert len(page["tasks"]) == size
        listed, after = listed + page["tasks"], page["next"]
    assert not after
    assert [task["task_id"] for task in listed] == [f"t_{n}" for n in (4, 3, 2, 1, 0)]
    assert {(task["question"], task["status"]) for task in listed} == {("priority(t, ?p)", "STATUS_ANSWERED")}


async def test_feedback_lowers_the_confidence_of_a_cited_memory_once(tenant):
    async def confidence():
        return ok(await client.get("/v1/memories/home"))["memory"]["standing"]["confidence"]

    client = await tenant.client(user="ana", rights=["ask", "remember", "feedback"])
    ok(await client.post("/v1/memories", json=fact("Ana lives in Berlin.", id="home")))
    ok(await client.post("/v1/tasks", json={"id": "t1", "question": "Where does Ana live?"}))
    assert refused(await client.post("/v1/tasks/t1/feedback", json={})) == (422, "correct")
    confidences = [await confidence()]
    for _ in range(2):
        assert (await client.post("/v1/tasks/t1/feedback", json={"correct": False})).status_code == 204
        confidences.append(await confidence())
    assert confidences[0] > confidences[1] == confidences[2]


async def test_a_ruling_settles_an_escalation_once(tenant):
    ana, reviewer = await tenant.client(user="ana"), await tenant.operator()
    escalated = ok(await ana.post("/v1/tasks", json=DISPUTE))
    assert escalated["status"] == "STATUS_ESCALATED"
    (waiting,) = ok(await reviewer.get("/v1/escalations"))["tasks"]
    assert waiting["task_id"] == escalated["task_id"]
    assert refused(await ana.post("/v1/tasks", json=DEPOT | {"follows": waiting["task_id"]})) == (403, "follows")

    place, ruling = f"/v1/escalations/{waiting['task_id']}/ruling", "The Skarra Bridge is 1,210 metres long."
    decided = ok(await reviewer.post(place, json={"text": ruling}))
    assert (decided["status"], decided["answer"]) == ("STATUS_ANSWERED", ruling)
    assert ok(await ana.get(f"/v1/tasks/{decided['task_id']}"))["answer"] == ruling
    assert ok(await reviewer.get("/v1/escalations"))["tasks"] == []
    assert ok(await reviewer.post(place, json={"text": ruling})) == decided
    assert refused(await reviewer.post(place, json={"text": "It is 5 metres long."})) == (409, "id")
    not_escalated = await reviewer.post(f"/v1/escalations/{decided['task_id']}/ruling", json={"text": ruling})
    assert refused(not_escalated) == (422, "id")


async def test_a_ruling_of_facts_approves_a_claim_also_after_one_that_failed(dsn, tmp_path):
    def amount(euros):
        return {"subject": "hotel", "predicate": "amount", "value": euros}

    def links(*triples):
        return [dict(zip(("subject", "predicate", "object"), each.split(), strict=True)) for each in triples]

    receipt = {"subject": "hotel", "predicate": "receipt", "value": "H-1"}
    claim = {"id": "c", "facts": [*links("c filedBy ines", "c line hotel"), amount(900), receipt]}
    approval = {"facts": links("c approvedBy olek", "olek a Manager")}
    async with served(Settings(postgres=dsn, data=tmp_path, team="expenses", drain_seconds=0)) as tenant:
        reviewer = await tenant.operator()
        assert ok(await reviewer.post("/v1/tasks", json=claim))["escalations"][0]["subject"] == "c"
        failed = await reviewer.post("/v1/escalations/c/ruling", json={"facts": [amount(1), amount(2)]})
        assert failed.json()["status"] == "STATUS_FAILED"
        assert len(ok(await reviewer.get("/v1/escalations"))["tasks"]) == 1
        paid = ok(await reviewer.post("/v1/escalations/c/ruling", json=approval))
        assert (paid["output"], paid["short_answer"]) == ({"decision": "pay", "total": 900}, "pay")
        assert "approvedBy(c, olek)" in str(paid["output_proofs"]["decision"])
        assert ok(await reviewer.post("/v1/escalations/c/ruling", json=approval)) == paid
        assert ok(await reviewer.get("/v1/escalations"))["tasks"] == []


async def test_a_caller_can_leave_and_then_poll_or_stream(held, settings):
    async with served(settings) as tenant:
        client = await tenant.client()
        waiting = asyncio.create_task(client.post("/v1/tasks", json=DEPOT | {"id": "t1"}))
        await until(lambda: held.calls)
        waiting.cancel()

        polled = await client.get("/v1/tasks/t1")
        assert [step["role"] for step in ok(polled, 202)["steps"]] == ["specialist"]
        async with client.stream("GET", f"{polled.headers['location']}/events") as stream:
            updates = events(stream.aiter_lines())
            assert await anext(updates) == ("progress", polled.json())
            held.set()
            name, result = [update async for update in updates][-1]
        assert (name, result["status"]) == ("result", "STATUS_ANSWERED")


async def test_a_stream_ends_when_its_key_is_revoked(held, settings):
    async with served(settings) as tenant:
        client = await tenant.holding(secret := await tenant.secret())
        ok(await client.post("/v1/tasks?wait=0", json=DEPOT | {"id": "t1"}), 202)
        async with client.stream("GET", "/v1/tasks/t1/events") as stream:
            updates = events(stream.aiter_lines())
            await anext(updates)
            await tenant.keys.revoke(secret)
            held.set()
            name, problem = [update async for update in updates][-1]
        assert (name, problem["status"]) == ("problem", 401)


async def test_cancelling_ends_the_wait_of_the_sender(held, settings):
    async with served(settings) as tenant:
        client = await tenant.client()
        assert refused(await client.post("/v1/tasks/t1/cancel")) == (404, "id")
        waiting = asyncio.create_task(client.post("/v1/tasks", json=DEPOT | {"id": "t1"}))
        await until(lambda: held.calls)
        cancelled = ok(await client.post("/v1/tasks/t1/cancel"))
        assert cancelled["status"] == "STATUS_CANCELLED"
        assert ok(await waiting) == cancelled


async def test_a_task_survives_a_restart(held, settings):
    async with served(settings) as tenant:
        ok(await (await tenant.client()).post("/v1/tasks?wait=0", json=DEPOT | {"id": "t1"}), 202)
        await until(lambda: held.calls)
    held.set()
    async with served(settings) as tenant:
        result = ok(await (await tenant.client()).get("/v1/tasks/t1?wait=60"))
    assert result["status"] == "STATUS_ANSWERED"


async def test_one_tenants_flood_is_refused_and_holds_up_no_other(held, settings):
    async with served(settings) as tenant:
        flooding, other = await tenant.client(), await tenant.operator(tenant="globex")
        statuses = [(await flooding.post("/v1/tasks?wait=0", json=DEPOT)).status_code for _ in range(3)]
        assert statuses == [202, 202, 429]
        assert ok(await other.post("/v1/tasks", json=OUTAGE))["status"] == "STATUS_ANSWERED"
