"""The audit export."""

import asyncio
import csv
import io
import json
import os

import httpx2
import pytest
from structlog.testing import capture_logs

from tests.consumers.api.test_teams import claim, two_teams
from tests.support.clock import MovableClock
from tests.support.deployment import veche
from tests.support.server import DEPOT, DISPUTE, OUTAGE, fact, ok, refused, served
from tests.support.two_teams import small_team
from veche_consumers.api import audit_routes
from veche_consumers.settings import Settings
from veche_pipeline.access.audit import formats, records
from veche_pipeline.access.audit.formats import as_text
from veche_pipeline.access.search.periods import Period
from veche_pipeline.core.callers import Caller
from veche_pipeline.database.pool import connect


async def exported(client, **filters):
    response = await client.get("/v1/audit", params=filters)
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.content.splitlines()]


async def test_it_tells_in_order_what_was_decided_why_and_by_whom(dsn, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_BATCH", 2)
    clock = MovableClock()
    clock.advance(days=1)
    async with served(Settings(postgres=dsn, data=tmp_path, team="support"), clock=clock) as acme:
        shop, olga = await acme.operator(name="shop"), await acme.operator(name="Olga")
        days = []
        for client, method, path, body in (
            (shop, "POST", "/v1/tasks", OUTAGE | {"id": "t", "question": "=1+1"}),
            (shop, "POST", "/v1/tasks", DEPOT | {"id": "007", "user": "zoe"}),
            (shop, "POST", "/v1/tasks", DISPUTE | {"id": "bridge"}),
            (olga, "POST", "/v1/escalations/bridge/ruling", {"text": "It is 1,210 metres long."}),
            (shop, "POST", "/v1/memories", fact("Ana rows.", id="rows", user="ana")),
            (olga, "POST", "/v1/memory-commands", {"retract": {"id": "rows"}, "note": "She never did."}),
            (olga, "DELETE", "/v1/users/zoe", None),
        ):
            ok(await client.request(method, path, json=body))
            days.append(f"{clock.now:%F}")
            clock.advance(days=1)
        lines = [line for line in await exported(olga) if line["type"] != "activation"]
        assert [(line["type"], line["actor"].partition(" (key ")[0]) for line in lines] == [
            *[("task", "shop"), ("task", ""), ("task", "shop")],
            *[("ruling", "Olga"), ("review", "Olga"), ("erasure", "Olga")],
        ]
        ruled, erased, _, ruling, review, erasure = lines
        assert ruled["result"]["output_proofs"] == ok(await olga.get("/v1/tasks/t"))["output_proofs"] != {}
        assert ruled["team_version"] == ok(await olga.get("/v1/me"))["team_version"]
        assert (erased["status"], erased["user"], "depot" in json.dumps(lines)) == ("STATUS_ERASED", "", False)
        assert [each["text"] for each in ruling["task"]["documents"]] == ["", "", "It is 1,210 metres long."]
        assert (review["review"]["note"], erasure["erasure"]["receipt"]["tasks"]) == ("She never did.", 1)
        period = await exported(olga, since=days[3], until=days[5])
        assert [line for line in period if line["type"] != "activation"] == [ruling, review]

        sheet = (await olga.get("/v1/audit?format=csv")).content
    rows = [row for row in csv.DictReader(io.StringIO(sheet.decode("utf-8-sig"))) if row["type"] != "activation"]
    assert [row["type"] for row in rows] == [line["type"] for line in lines]
    assert (rows[0]["question"], rows[1]["id"], rows[3]["note"]) == ("'=1+1", "'007", "It is 1,210 metres long.")
    assert "urgent-priority" in rows[0]["rules"].split("\n")
    assert "raisedBy(t, c7)" in rows[0]["proofs"]
    words = "audit", "export", "--tenant=acme", "--format=csv"
    printed = await asyncio.to_thread(veche, *words, env=os.environ | {"VECHE_POSTGRES": dsn})
    assert printed.stdout == sheet.decode().replace("\r\n", "\n"), printed.stderr


async def test_it_keeps_to_the_callers_user_teams_clearance_and_rights(dsn, tmp_path):
    async with two_teams(dsn, tmp_path) as acme:
        await acme.teams.activate(
            small_team("desk", "payroll", config="memory: {clearance: restricted}\n"), actor="omar"
        )
        operator = await acme.operator()
        ok(await operator.post("/v1/tasks", json=claim("a", 50, user="ana", team="travel")))
        ok(await operator.post("/v1/tasks", json=claim("b", 98765, user="ben", team="payroll")))
        ok(await operator.post("/v1/memories", json=fact("The safe is green.", id="safe", sensitivity="restricted")))
        ok(await operator.post("/v1/memory-commands", json={"retract": {"id": "safe"}}))
        ok(await operator.delete("/v1/users/zoe"))

        async def seen(client, **filters):
            lines = await exported(client, **filters)
            return [
                f"{line['user'] or line['id']}{'?' * line['withheld']}" if line["id"] else line["actor"]
                for line in lines
                if line["team"] != "default" or line["id"]
            ]

        number = (await exported(operator))[-1]["id"]
        assert await seen(operator) == ["ines", "omar", "ana", "ben", "safe", "zoe"]
        assert await seen(clerk := await acme.client()) == ["ines", "omar", "ana", "ben?", f"{number}?"]
        assert "98765" not in json.dumps(await exported(clerk))
        assert (
            await seen(await acme.operator(user="ana")) == await seen(operator, user="ana") == ["ines", "omar", "ana"]
        )
        assert await seen(await acme.operator(teams=["travel"])) == ["ines", "ana", "zoe"]
        assert await seen(await acme.operator(tenant="globex"), since="2999-01-01") == ["ines", "omar"]
        assert await seen(await acme.operator(tenant="globex")) == ["ines", "omar"]
        assert refused(await (await acme.client(rights=["remember"])).get("/v1/audit"))[0] == 403


async def test_an_erasure_reaches_what_an_export_has_not_yet_read(dsn, tmp_path, pool, monkeypatch):
    monkeypatch.setattr(records, "_BATCH", 1)
    async with two_teams(dsn, tmp_path) as acme:
        operator = await acme.operator()
        for user in ("ana", "zoe"):
            ok(await operator.post("/v1/tasks", json=claim(user[0], 5, user=user)))
        running = records.audit_records(pool, Caller("acme"), Period())
        await anext(running)
        ok(await operator.delete("/v1/users/zoe"))
        assert [record.user async for record in running if record.type == "task"] == ["ana", ""]


async def test_an_export_is_broken_off_when_its_key_is_revoked(dsn, tmp_path, monkeypatch, caplog):
    async def revoked_midway(*arguments, **filters):
        async for record in records.audit_records(*arguments, **filters):
            yield record
            if record.id == "early":
                await acme.keys.revoke(secret)

    monkeypatch.setattr(formats, "_CHUNK_BYTES", 1)
    monkeypatch.setattr(audit_routes, "audit_records", revoked_midway)
    async with two_teams(dsn, tmp_path) as acme:
        operator, client = await acme.operator(), await acme.holding(secret := await acme.secret())
        for name in ("early", "late"):
            ok(await operator.post("/v1/tasks", json=claim(name, 5)))
        with capture_logs() as logged:
            async with client.stream("GET", "/v1/audit") as stream:
                lines = stream.aiter_lines()
                while json.loads(await anext(lines))["id"] != "early":
                    pass
                with pytest.raises(httpx2.RemoteProtocolError):
                    await anext(lines)
    assert [(each["event"], each["tenant"]) for each in logged] == [("an audit export was broken off", "acme")]
    assert not caplog.records


@pytest.mark.parametrize(
    "cell",
    ["=A1", "+1+A1", "-A1", "@SUM(A1)", " =A1", "\uff1dA1", "007", "12e345678901", "1-2", "MAR-1", "TRUE", "(5)", "5%"],
)
def test_a_cell_is_neither_run_nor_converted(cell):
    assert as_text(cell) == f"'{cell}"


def test_plain_text_is_left_alone_and_no_part_of_a_cell_can_begin_a_formula():
    for cell in ("", "Refund 7 is approved.", "a=b", "t-1", "e", '{"pay": -1}', "東京"):
        assert as_text(cell) == cell
    assert as_text("a;=A1\n@b") == "a;'=A1\n'@b"
    assert len(as_text("😀" * 20_000).encode("utf-16-le")) // 2 < 32_767


async def test_a_cancellation_and_feedback_name_who_acted_until_the_task_is_erased(held, dsn, tmp_path):
    settings = Settings(postgres=dsn, data=tmp_path, team="support", drain_seconds=0)
    async with served(settings) as tenant, connect(dsn, connections=2) as pool:
        shop, zoe = await tenant.operator(name="shop"), await tenant.operator(name="Zoe Lind")
        ok(await shop.post("/v1/tasks", json=OUTAGE | {"id": "rated", "user": "zoe"}))
        ok(await shop.post("/v1/tasks?wait=0", json=DEPOT | {"id": "slow", "user": "zoe"}), 202)
        for client in (zoe, shop):
            assert (await client.post("/v1/tasks/rated/feedback", json={"correct": True})).status_code == 204
            assert ok(await client.post("/v1/tasks/slow/cancel"))["cancelled_by"].startswith("Zoe Lind (key ")
        assert ok(await shop.get("/v1/tasks/rated/trace"))["feedback"]["actor"].startswith("Zoe Lind (key ")
        assert "Cancelled by Zoe Lind (key " in (await shop.get("/v1/audit?format=csv")).text

        ok(await shop.delete("/v1/users/zoe"))
        assert "Lind" not in json.dumps(await exported(shop))
        assert [row["actor"] for row in await pool.fetch("SELECT actor FROM feedback")] == [None]
