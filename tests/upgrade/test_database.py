"""What release 613919a stored opens whole. To cover more, extend scenario.json and run record.py."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support.postgres import create_database
from tests.support.server import ok, served
from tests.upgrade.stored import KEYS, RELEASE, TENANT, as_far_as, lines, published_results, tables_holding
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_pipeline.database.migrate import MIGRATIONS
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR
from veche_schemas.v1.result_pb2 import STATUS_ERASED, STATUS_INVALID, Result, Status
from veche_schemas.v1.task_pb2 import Document, Task

RELEASED_MIGRATIONS = {
    "0001_ledger": "b6104c5fbf622cab",
    "0002_memory": "ab429fec22154130",
    "0003_access": "c06c319fb86dfbb2",
    "0004_learning": "3fe4d9fc4c51f069",
}


def exported(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_released_migrations_are_unchanged():
    found = {path.stem: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in MIGRATIONS[:4]}
    assert found == RELEASED_MIGRATIONS


async def test_results_of_every_status_keep_their_bytes(upgraded):
    published = published_results()
    assert {Result.FromString(each).status for each in published.values()} >= {*Status.values()} - {0, STATUS_ERASED}
    async with open_runtime(upgraded.settings()) as runtime:
        for name, value in published.items():
            old = Result.FromString(value)
            stored = await runtime.tasks.result(old.tenant, name)
            if name.startswith("zoe"):
                assert (stored.status, stored.answer) == (STATUS_ERASED, "")
            elif old.status == STATUS_INVALID:
                assert stored is None
            else:
                assert stored == old
                assert await runtime.pool.fetchval("SELECT result FROM tasks WHERE id = $1", name) == value


async def test_traces_are_explained_as_before(upgraded):
    for old in lines("traces.jsonl"):
        (new,) = await upgraded.printed("explain", old["result"]["task_id"], "--tenant", TENANT)
        assert as_far_as(old, new) == old
    shown = await upgraded.command("explain", "parcel-41", "--tenant", TENANT)
    assert "Parcel 41 is at the Eidsvik depot." in shown.stdout


async def test_a_replay_takes_the_models_replies_from_the_old_journal(upgraded):
    done = await upgraded.command("replay", "parcel-41", "--tenant", TENANT, "--json")
    assert "Eidsvik depot" in json.loads(done.stdout)["result"]["answer"], done.stdout
    assert "decided by an earlier release" in json.loads(done.stdout)["obstacle"]


async def test_an_old_escalation_is_open_only_if_nothing_followed_it(upgraded):
    ruling = Document(text="Call it 1,300 metres.", source=SOURCE_OPERATOR)
    async with open_runtime(upgraded.settings()) as runtime:
        refused = await Runner(runtime).answer(Task(id="again", tenant=TENANT, follows="late"))
        ruled = await Runner(runtime).answer(Task(id="ruled", tenant=TENANT, follows="disputed", documents=[ruling]))
    assert "late-decided already follows" in refused.error.message
    assert ruled.answer == ruling.text


async def test_every_team_version_loads(upgraded):
    async with open_runtime(upgraded.settings()) as runtime:
        versions = [row["version"] for row in await runtime.pool.fetch("SELECT version FROM team_versions")]
        teams = [await runtime.teams.get(version) for version in versions]
        assert [team.version for team in teams] == versions
        assert {team.name for team in teams} == {"support", "review", "parcels"}
        assert (await runtime.teams.current()).name == "parcels"


async def test_memories_keep_their_history(upgraded):
    old, new = lines("export.jsonl"), exported((await upgraded.command("memory", "export", "--tenant", TENANT)).stdout)
    assert as_far_as(old, new) == old
    shown = await upgraded.printed("memory", "show", "hours-2", "--tenant", TENANT)
    assert "The sign was changed." in json.dumps(shown)


async def test_the_old_export_is_imported_whole(upgraded, postgres_server):
    upgraded.dsn = await create_database(postgres_server)
    done = await upgraded.command("memory", "import", RELEASE / "export.jsonl")
    assert done.returncode == 0, done.stderr
    again = exported((await upgraded.command("memory", "export", "--tenant", TENANT)).stdout)
    assert as_far_as(lines("export.jsonl"), again) == lines("export.jsonl")


async def test_old_keys_keep_their_rights(upgraded):
    async with served(upgraded.settings()) as server:
        ana, operator, revoked = [await server.holding(KEYS[name]) for name in ("ana", "operator", "revoked")]
        assert ok(await ana.get("/v1/memories/lisbon"))["memory"]["text"] == "Ana lives in Lisbon."
        assert "Lisbon" in ok(await ana.get("/v1/tasks/second-turn"))["answer"]
        assert (await ana.get("/v1/memories/margin")).status_code == 404
        assert ok(await operator.get("/v1/memories/margin"))["memory"]["sensitivity"] == "SENSITIVITY_RESTRICTED"
        assert [task["task_id"] for task in ok(await operator.get("/v1/escalations"))["tasks"]] == ["disputed"]
        assert (await revoked.get("/v1/me")).status_code == 401


async def test_old_memories_meet_new_ones(upgraded):
    def fact(text, **fields):
        return {"kind": "fact", "source": "operator", "text": text} | fields

    async with served(upgraded.settings()) as server:
        operator = await server.holding(KEYS["operator"])

        async def status_of(name):
            return ok(await operator.get(f"/v1/memories/{name}"))["memory"]["status"].removeprefix("MEMORY_STATUS_")

        async def remember(memory):
            return ok(await operator.post("/v1/memories", json=memory))["status"].removeprefix("MEMORY_STATUS_")

        outage = [{"subject": "t", "predicate": "a", "object": "Outage"}]
        outage += [{"subject": "t", "predicate": "raisedBy", "object": "nordlicht"}]
        checked = ok(await operator.post("/v1/check", json={"facts": outage, "ask": ['priority(t, "highest")']}))
        assert checked["conclusions"][0]["truth"] == "TRUTH_TRUE"
        recalled = ok(await operator.post("/v1/recall", json={"question": "When does the depot open?"}))
        assert "hours-2" in [memory["id"] for memory in recalled["memories"]]

        assert await remember(fact("There is no parking.", user="carl", source="user")) == "REFUSED"
        assert await remember(fact("Never promise a delivery date.", kind="constraint")) == "DUPLICATE"
        for old, new in {
            "lisbon": fact("Ana lives in Porto.", user="ana", key="home-city"),
            "hours-2": fact("The depot opens at eight.", key="Depot Hours"),
            "sku": fact("Part AB-12x is a hopper for the grinder.", key="SKU-AB-12x"),
        }.items():
            assert (await remember(new), await status_of(old)) == ("ACTIVE", "SUPERSEDED"), old
        assert await status_of("early") != "ACTIVE"


async def test_erasure_reaches_what_the_release_stored(upgraded):
    words = ["in Berlin", "in Lisbon", "ana@example.org", "original card"]
    assert {"memories", "tasks", "steps", "journal"} <= {*await tables_holding(upgraded.dsn, words)}
    await upgraded.printed("memory", "forget", "--tenant", TENANT, "--user", "ana", "--yes")
    assert await tables_holding(upgraded.dsn, words) == []


@pytest.fixture
def handbook():
    """A new edition, at the path by which the release knew the document."""
    path = Path("/tmp/veche-handbook/returns.md")
    path.parent.mkdir(exist_ok=True)
    path.write_text(RELEASE.with_name("returns.md").read_text().replace("30 days", "60 days"))
    yield path
    shutil.rmtree(path.parent)


async def test_a_new_edition_replaces_the_document_that_the_release_read(upgraded, handbook):
    await upgraded.printed("memory", "add", handbook, "--tenant", TENANT)
    listed = await upgraded.printed("memory", "list", "--tenant", TENANT)
    live = " ".join(memory["text"] for memory in listed if memory["kind"] == "KIND_FACT")
    assert [live.count(words) for words in ("30 days", "60 days", "its own box")] == [0, 1, 1]
