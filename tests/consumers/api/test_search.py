"""Finding tasks and memories, and counting the rules that fired."""

import asyncio
import json
import os

import pytest

from tests.consumers.api.test_teams import claim, two_teams
from tests.support.clock import MovableClock
from tests.support.deployment import until, veche
from tests.support.server import DEPOT, DISPUTE, OUTAGE, fact, ok, refused, serve_process, served, tenant_of
from tests.support.two_teams import small_team, team_folder, value
from veche_consumers.settings import Settings
from veche_pipeline.access import memory_pages, task_pages
from veche_pipeline.access.search import index as indexing
from veche_pipeline.access.search import matches
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.core.callers import Caller


async def found(client, path="/v1/tasks", **filters):
    page = ok(await client.get(path, params=filters))
    assert not page["indexing"]
    return [each.get("task_id") or each["id"] for each in page.get("tasks", page.get("memories"))]


def refund(id, amount, days, **fields):
    facts = [{"subject": id, "predicate": "a", "object": "RefundRequest"}]
    return {"id": id, "facts": [*facts, value(id, "amount", amount), value(id, "daysSinceDelivery", days)]} | fields


async def test_a_task_is_found_at_once_by_its_words_and_by_each_filter(tenant):
    client = await tenant.operator()
    note = [{"text": "Café Müller wants a refund for PX-7217. Ask Will. 退款已经批准"}]
    for task in (
        refund("late", 40, 45, user="ana", documents=note),
        refund("small", 12.5, 3, user="ben"),
        DEPOT | {"id": "depot", "user": "ana"},
        DISPUTE | {"id": "bridge"},
    ):
        ok(await client.post("/v1/tasks", json=task))
    for words in ("CAFE muller", "wanted refunds", "px7217", "Will", "退款", "45", "the café & (müller:*"):
        assert await found(client, q=words) == ["late"], words
    assert await found(client, q="12.5") == await found(client, output="refund:Approve") == ["small"]
    assert await found(client, q="opening at six") == await found(client, user="ana", q="depot") == ["depot"]
    assert await found(client, user="ana") == ["depot", "late"]
    assert await found(client, rule="decline-late", output=["refund:decline", "priority:normal"]) == ["late"]
    for nothing in ({"q": "café depot"}, {"q": "?!"}, {"q": "\0'"}, {"status": "running"}, {"team": "travel"}):
        assert await found(client, **nothing) == []
    assert await found(client, "/v1/escalations", q="Skarra") == await found(client, status="escalated") == ["bridge"]

    ruling = ok(await client.post("/v1/escalations/bridge/ruling", json={"text": "It is 1,210 metres long."}))
    assert await found(client, "/v1/escalations", q="Skarra") == []
    follower, case = ok(await client.get("/v1/tasks?q=skarra"))["tasks"]
    assert (follower["follows"], case["followed_by"]) == ("bridge", ruling["task_id"])
    assert follower["actor"].startswith("test (key ")

    for bad in ({"output": "approve"}, {"q": "a" * 501}, {"since": "May"}, {"status": "done"}, {"after": "x"}):
        assert refused(await client.get("/v1/tasks", params=bad)) == (422, *bad)


async def test_dates_bound_a_search_and_pages_hold_each_match_once(dsn, tmp_path, monkeypatch):
    monkeypatch.setattr(matches, "_READ_IN_ORDER", 3)
    clock, days = MovableClock(), []
    async with served(Settings(postgres=dsn, data=tmp_path, team="support"), clock=clock) as acme:
        client = await acme.operator()
        for day in range(3):
            for n in range(4):
                ok(await client.post("/v1/tasks", json=OUTAGE | {"id": f"t{day}{n}", "user": "ana" * (n == 1)}))
            days.append(f"{clock.now:%F}")
            clock.advance(days=1)
        assert await found(client, since=days[1], until=days[1]) == ["t13", "t12", "t11", "t10"]
        assert await found(client, user="ana", until=f"{days[2]}T00:00Z") == ["t11", "t01"]
        assert refused(await client.get("/v1/tasks", params={"since": days[2], "until": days[0]})) == (422, "until")
        for filters, count in (({"q": "outage"}, 12), ({"user": "ana"}, 3)):
            listed, page = [], {"next": ""}
            while not listed or page["next"]:
                page = ok(await client.get("/v1/tasks", params=filters | {"limit": 2, "after": page["next"]}))
                listed += [each["task_id"] for each in page["tasks"]]
            assert (len(listed), listed) == (count, sorted(set(listed), reverse=True))


async def test_a_search_and_the_counts_keep_to_the_callers_user_teams_and_clearance(dsn, tmp_path):
    async with two_teams(dsn, tmp_path) as acme:
        await acme.teams.activate(small_team("desk", "payroll", config="memory: {clearance: restricted}\n"))
        operator = await acme.operator()
        for task in (
            claim("a", 50, user="ana"),
            claim("b", 50, user="ben", team="travel"),
            claim("c", 50, user="ana", team="payroll"),
            claim("d", 5000, user="ben"),
        ):
            ok(await operator.post("/v1/tasks", json=task))
        ana, travel = await acme.operator(user="ana"), await acme.operator(teams=["travel"])
        clerk, stranger = await acme.client(), await acme.operator(tenant="globex")
        for client, matching in ((operator, "cba"), (ana, "ca"), (travel, "b"), (clerk, "ba"), (stranger, "")):
            for filters in ({"q": "50"}, {"output": "verdict:pay"}, {"rule": "within"}):
                assert await found(client, **filters) == [*matching]
        assert (await found(travel), await found(travel, team="default")) == (["b"], [])
        (above,) = ok(await clerk.get("/v1/tasks?team=payroll"))["tasks"]
        assert (above["task_id"], above["actor"], "output" in above) == ("c", "", False)

        async def counts(client, team, **period):
            counted = ok(await client.get(f"/v1/teams/{team}/rule-counts", params=period))
            return counted["tasks"], {each["rule"]: each["tasks"] for each in counted["rules"]}

        assert await counts(operator, "default") == (2, {"within": 1})
        assert await counts(ana, "default") == await counts(operator, "payroll") == (1, {"within": 1})
        assert await counts(clerk, "payroll") == await counts(ana, "default", until="2020-01-01") == (0, {"within": 0})
        assert refused(await travel.get("/v1/teams/default/rule-counts")) == (404, "name")


async def test_a_memory_is_found_by_its_words_key_id_scope_and_document(tenant):
    client, ana = await tenant.operator(), await tenant.client(user="ana")

    async def memories(caller=client, **filters):
        return await found(caller, "/v1/memories", **filters)

    for memory in (
        fact("The roaster runs on Tuesdays.", id="shift", project="roaster", key="Roasting day"),
        fact("Ben runs in Bergen.", id="ben", user="ben", session="s1"),
        fact("The safe runs on batteries.", id="safe", sensitivity="restricted"),
    ):
        ok(await client.post("/v1/memories", json=memory | {"source": "operator"}))
    own = ok(await ana.post("/v1/memories", json=fact("Ana runs in Oslo.", id="run", key="run")))["id"]
    ok(await client.put("/v1/documents/returns.md", content="Parcels go back within 30 days."))
    assert await memories(q="running") == [own, "safe", "ben", "shift"]
    assert await memories(await tenant.client(), q="running") == [own, "ben", "shift"]
    assert await memories(ana, q="running") == await memories(ana, id="run") == [own]
    assert await memories(key="roasting day") == await memories(project="roaster") == ["shift"]
    assert await memories(session="s1") == await memories(id="ben") == ["ben"]
    assert await memories(q="runs", user="", project="") == ["safe"]
    assert await memories(document="returns.md") == await memories(q="parcel") != []

    ok(await ana.post("/v1/memories", json=fact("Ana now runs in Tromsø.", key="run")))
    assert (await memories(q="oslo"), await memories(q="oslo", status="superseded")) == ([], [own])


@pytest.fixture
async def zoe(dsn, tmp_path):
    """A server whose chores do not come round, and a user with two tasks and two memories that nothing has indexed."""
    with serve_process(dsn, tmp_path, team=team_folder(tmp_path / "desk", "desk"), sweep_seconds=600) as server:
        async with tenant_of(server.url, dsn, name="acme") as acme:
            client = await acme.operator()
            for n, town in enumerate(("Zanzibar", "Mombasa")):
                ok(await client.post("/v1/tasks", json=claim(f"t{n}", 7, user="zoe", documents=[{"text": town}])))
                ok(await client.post("/v1/memories", json=fact(f"Zoe was in {town}.", id=f"m{n}", user="zoe")))
            yield client


async def test_an_erasure_empties_the_index_even_while_it_is_being_filled(zoe, pool, monkeypatch):
    assert await found(zoe, "/v1/memories", q="zanzibar") == ["m0"]
    reached, store = asyncio.Event(), indexing._store

    async def store_once_the_erasure_waits(*arguments):
        reached.set()
        await until(lambda: pool.fetchval("SELECT true FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"))
        await store(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(indexing, "_store", store_once_the_erasure_waits)
        filling = asyncio.create_task(SearchIndex(pool, patience_seconds=60).catch_up("acme", "task"))
        await reached.wait()
        ok(await zoe.delete("/v1/users/zoe"))
        await filling
    assert await pool.fetchval("SELECT count(*) FROM search_entries") == 0
    for path in ("/v1/tasks", "/v1/memories"):
        assert await found(zoe, path, q="zanzibar") == await found(zoe, path, user="zoe") == []
    assert await found(zoe, status="erased") == ["t1", "t0"]
    await pool.execute("DELETE FROM tasks")
    assert await pool.fetchval("SELECT count(*) FROM search_entries") == 0


async def test_while_the_index_is_behind_a_list_is_whole_and_a_search_says_so(zoe, pool, monkeypatch):
    monkeypatch.setattr(indexing, "_BATCH", 1)
    index, caller = SearchIndex(pool, patience_seconds=0), Caller("acme")

    async def seen(**filters):
        tasks = await task_pages.recent(index, caller, task_pages.TaskFilter(**filters), status=None, after="", limit=9)
        memories = await memory_pages.recent(index, caller, memory_pages.MemoryFilter(**filters), after=None, limit=9)
        return len(tasks.tasks), tasks.indexing, len(memories.memories), memories.indexing

    assert await seen(user="zoe") == (2, False, 2, False)
    assert await seen(words="zoe") == (0, True, 0, True)
    await index.run()
    assert await seen(words="zoe") == (2, False, 2, False)


async def test_the_command_line_finds_them_too(zoe, dsn):
    def run(*words):
        return asyncio.to_thread(veche, *words, "--tenant=acme", env=os.environ | {"VECHE_POSTGRES": dsn})

    tasks, memories = (
        await run("tasks", "mombasa", "--output=verdict:pay"),
        await run("memory", "search", "zoe", "--json"),
    )
    assert [line.split()[0] for line in tasks.stdout.splitlines()] == ["Id", "t1"], tasks.stderr
    assert "verdict = pay" in tasks.stdout
    assert [json.loads(line)["id"] for line in memories.stdout.splitlines()] == ["m1", "m0"]
