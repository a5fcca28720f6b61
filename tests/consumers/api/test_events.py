"""An input's events over HTTP."""

import pytest
from cloudevents.core.bindings import http
from cloudevents.core.v1.event import CloudEvent

from tests.support.events import CLAIMS, STAFF, claim, folder_with
from tests.support.server import ok, refused, served
from veche_consumers.settings import Settings

ANYONE = {"tenant": "", "tenant_from": "org"}
INPUTS = {
    "claims": CLAIMS,
    "open": CLAIMS | ANYONE | {"user": "who"},
    "cloud": CLAIMS | {"format": "cloudevents", "id": "subject", "facts": {"filedBy": "data.by"}},
    "avro": CLAIMS | {"format": "avro"},
    "staff": STAFF | ANYONE,
}
CLAIM, OPEN, CHANGE = "/v1/inputs/claims/events", "/v1/inputs/open/events", "/v1/inputs/staff/changes"


@pytest.fixture
def serving(dsn, tmp_path, registry_server, monkeypatch):
    monkeypatch.setenv("VECHE_REGISTRY_URL", registry_server.url)
    return served(Settings(postgres=dsn, data=tmp_path, team=str(folder_with(tmp_path / "team", **INPUTS))))


def promotion(org):
    return {"op": "c", "after": {"no": "e7", "grade": 9, "org": org}}


async def test_an_event_is_decided_once_and_a_bad_one_names_its_path(serving):
    async with serving as acme:
        shop = await acme.client(may_assert_facts=True)
        first = ok(await shop.post(CLAIM, json=claim("a", 350)))
        assert (first["task_id"], first["output"]) == ("a", {"decision": "reject"})
        assert ok(await shop.post(CLAIM, json=claim("a", 350, unnamed=1))) == first
        assert refused(await shop.post(CLAIM, json=claim("a", 5))) == (409, "id")
        assert refused(await shop.post(CLAIM, json=claim("b", lines=[{}]))) == (422, "lines[0].amount")
        assert refused(await shop.post(CLAIM, json=[claim("b", 5)])) == (422, "")
        assert refused(await shop.post("/v1/inputs/clams/events", json={})) == (404, "name")
        assert refused(await shop.post("/v1/inputs/staff/events", json={})) == (422, "name")
        assert refused(await shop.post(f"{CLAIM}?team=other", json={})) == (422, "team")


async def test_a_cloud_event_is_one_task_in_both_modes(serving):
    async with serving as acme:
        shop = await acme.client(may_assert_facts=True)
        event = CloudEvent(
            {
                "id": "1",
                "source": "/shop",
                "type": "filed",
                "specversion": "1.0",
                "subject": "Åse 50%",
                "datacontenttype": "application/json",
            },
            {"by": "e7"},
        )
        binary, structured = [
            ok(await shop.post("/v1/inputs/cloud/events", headers=sent.headers, content=sent.body))
            for sent in (http.to_binary_event(event), http.to_structured_event(event))
        ]
        assert (binary["task_id"], binary["output"]) == ("Åse 50%", {"decision": "pay"})
        assert structured == binary


async def test_an_event_picks_no_tenant_user_or_right_that_its_key_lacks(serving):
    async with serving as acme:
        ana, stranger = await acme.client(user="ana", may_assert_facts=True), await acme.operator(tenant="other")
        assert refused(await ana.post(OPEN, json=claim("a", 5, org="other", who="ana"))) == (403, "tenant")
        assert refused(await ana.post(OPEN, json=claim("a", 5, org="acme", who="ben"))) == (403, "user")
        assert refused(await stranger.post(CLAIM, json=claim("a", 5))) == (404, "name")
        assert refused(await (await acme.client()).post(CLAIM, json=claim("a", 5))) == (403, "facts")
        assert refused(await (await acme.operator(rights=["read"])).post(CLAIM, json=claim("a", 5)))[0] == 403
        operator = await acme.operator()
        assert ok(await operator.get("/v1/tasks"))["tasks"] == ok(await stranger.get("/v1/tasks"))["tasks"] == []

        result = ok(await ana.post(CLAIM, json=claim("?a", 5)))
        assert result["output"] == {"decision": "pay"}
        assert [each["user"] for each in ok(await operator.get("/v1/tasks"))["tasks"]] == ["ana"]


async def test_a_change_of_a_row_reaches_the_next_verdict_only_from_a_key_that_may_make_it(serving):
    async with serving as acme:
        operator = await acme.operator()
        for grants in (
            {"user": "ana"},
            {"highest_source": "user", "rights": ["remember"]},
            {"may_assert_facts": False},
            {"clearance": "internal"},
            {"rights": ["ask"]},
            {"tenant": "other"},
        ):
            assert refused(await (await acme.operator(**grants)).post(CHANGE, json=promotion("acme")))[0] == 403
        assert ok(await operator.post(CLAIM, json=claim("a", 350)))["output"] == {"decision": "reject"}
        assert ok(await operator.post(CHANGE, json=promotion("acme")))["status"] == "MEMORY_STATUS_ACTIVE"
        assert ok(await operator.post(CLAIM, json=claim("b", 350)))["output"] == {"decision": "pay"}


async def test_a_registrys_outage_is_not_the_senders_fault(serving, registry_server):
    async with serving as acme:
        shop, registry_server.status = await acme.operator(), 503
        assert refused(await shop.post("/v1/inputs/avro/events", content=b"\0\0\0\0\1x"))[0] == 503
        ok(await shop.post(CLAIM, json=claim("a", 5)))
        registry_server.status = None
        assert refused(await shop.post("/v1/inputs/avro/events", content=b"\0\0\0\0\1x"))[0] == 422


async def test_a_trace_names_the_input_and_no_caller_can_claim_one(serving):
    async with serving as acme:
        shop = await acme.operator()
        ok(await shop.post(CLAIM, json=claim("a", 5)))
        ok(await shop.post("/v1/tasks", json={"id": "b", "ask": ["Claim(b)"], "origin": {"input": "claims"}}))
        real, claimed = [ok(await shop.get(f"/v1/tasks/{id_}/trace"))["brief"]["task"] for id_ in "ab"]
        assert (real["origin"]["input"], claimed.get("origin")) == ("claims", None)
