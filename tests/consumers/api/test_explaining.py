"""What the API tells a person beyond the stored result: reasons in words, earlier texts, and what came after."""

from tests.support.server import DISPUTE, OUTAGE, fact, ok, refused

LATE = [
    {"subject": "r1", "predicate": "a", "object": "RefundRequest"},
    {"subject": "r1", "predicate": "daysSinceDelivery", "value": 41},
]


async def trace_of(client, task):
    return ok(await client.get(f"/v1/tasks/{ok(await client.post('/v1/tasks', json=task))['task_id']}/trace"))


async def test_a_declined_refund_has_its_grounds_in_words(tenant):
    trace = await trace_of(await tenant.operator(), {"id": "r1", "facts": LATE})
    (refund,) = [each for each in trace["explanations"] if each["field"] == "refund"]
    assert refund["verdict"] in trace["result"]["answer"]
    assert [ground["fact"] for ground in refund["grounds"]] == [
        "r1 is classed as refund request",
        "the days since delivery of r1 is 41",
        "41 is more than 30",
    ]


async def test_the_grounds_do_not_tell_a_hidden_fact(tenant):
    operator = await tenant.operator()
    vip = [{"subject": "c7", "predicate": "a", "object": "VipCustomer"}]
    ok(await operator.post("/v1/memories", json=fact("A VIP.", source="operator", sensitivity="restricted", facts=vip)))
    trace = await trace_of(operator, {"id": "t", "facts": OUTAGE["facts"]})
    grounds = [ground["fact"] for ground in trace["explanations"][0]["grounds"]]
    assert "a fact above the clearance" in grounds
    assert "vip" not in " ".join(grounds).lower()


async def test_an_ask_about_someone_whom_no_fact_mentions_says_so(tenant):
    task = {"facts": OUTAGE["facts"], "ask": ["priority(t2, ?p)", "RefundRequest(t)"]}
    *_, slip, open_question = (await trace_of(await tenant.operator(), task))["explanations"]
    assert slip["verdict"].endswith("None of the task's facts mentions t2.")
    assert "mentions" not in open_question["verdict"]


async def test_the_feedback_that_stands_is_in_the_trace(tenant):
    operator = await tenant.operator()
    assert "feedback" not in await trace_of(operator, {"id": "r1", "facts": LATE})
    for correct in (False, True):
        assert (await operator.post("/v1/tasks/r1/feedback", json={"correct": correct})).status_code == 204
    assert ok(await operator.get("/v1/tasks/r1/trace"))["feedback"]["correct"] is False


async def test_the_queue_says_what_a_case_waits_for_and_the_case_names_its_follower(tenant):
    operator = await tenant.operator()
    assert (await trace_of(operator, DISPUTE | {"id": "bridge"}))["followed_by"] == ""
    (case,) = ok(await operator.get("/v1/escalations"))["tasks"]
    (reason,) = case["waits_for"]
    assert all(document["text"] in reason for document in DISPUTE["documents"])
    (hidden,) = ok(await (await tenant.operator(clearance="public")).get("/v1/escalations"))["tasks"]
    assert hidden["waits_for"] == []

    ruled = ok(await operator.post("/v1/escalations/bridge/ruling", json={"text": "It is 1,210 metres long."}))
    assert ok(await operator.get("/v1/tasks/bridge/trace"))["followed_by"] == ruled["task_id"]


async def test_a_history_has_the_texts_before_and_after_that_its_reader_may_see(tenant):
    operator = await tenant.operator()
    ok(await operator.post("/v1/memories", json=fact("Ana lives in Rome.", id="a", key="home", user="ana")))
    ok(await operator.post("/v1/memories", json=fact("Ana lives in Olso.", id="b", key="home", user="ana")))
    for old, new, text in [("b", "c", "Ana lives in Oslo."), ("c", "d", "Ana lives in Oslo: ana@example.org.")]:
        correction = {"id": old, "replacement": {"id": new, "text": text}}
        ok(await operator.post("/v1/memory-commands", json={"correct": correction}))

    async def versions(client, id_):
        return [version["id"] for version in ok(await client.get(f"/v1/memories/{id_}"))["versions"]]

    assert await versions(operator, "d") == ["a", "b", "c"]
    assert await versions(operator, "b") == ["a", "c", "d"]
    assert await versions(await tenant.client(), "b") == ["a", "c"]


async def test_a_stale_review_is_a_conflict(tenant):
    olga, piet = await tenant.operator(name="Olga"), await tenant.operator(name="Piet")
    ok(await olga.post("/v1/memories", json=fact("The ferry leaves at nine.", id="m", source="web")))
    seen = {"seen_revision": ok(await piet.get("/v1/memories/m"))["memory"]["standing"]["revision"]}
    ok(await olga.post("/v1/memory-commands", json=seen | {"approve": {"id": "m"}}))
    late = await piet.post("/v1/memory-commands", json=seen | {"retract": {"id": "m"}})
    assert refused(late) == (409, "")
    assert late.json()["detail"].startswith("Already approved by Olga")
