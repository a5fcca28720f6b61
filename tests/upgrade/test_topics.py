"""Today's worker takes over from a worker of release 613919a that was killed in the middle of a task."""

import asyncpg
import pytest

from tests.support.deployment import until
from tests.support.scripted_model import claim, scripted_model
from tests.upgrade.stored import ERASED_WORDS, TENANT, lines, published_results, restore_topics, tables_holding
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, STATUS_ERASED, STATUS_INVALID, Result

PARCEL = "Parcel 44 is at the Eidsvik depot."


def script(call):
    if call.role == "specialist" and call.turn:
        return {"claims": [claim(PARCEL, call.tool_results[0]["document"]["ref"])]}
    return None


async def outlive_leases(dsn):
    """The killed worker's lease has run out, whatever this machine's clock says."""
    connection = await asyncpg.connect(dsn)
    await connection.execute("UPDATE steps SET lease_until = now() - interval '1 hour' WHERE outcome IS NULL")
    await connection.close()


async def has_read_all(deployment):
    topics = deployment.topics
    for role, topic in (("intake", topics.tasks), ("memory", topics.memory_commands)):
        if sum((await deployment.committed(role)).values()) < await deployment.count(topic):
            return False
    return True


@pytest.mark.parametrize("offsets", [True, False], ids=["where the release stopped", "from the first message"])
async def test_the_old_messages_finish_the_running_task_and_change_nothing_else(upgraded, kafka, monkeypatch, offsets):
    upgraded.kafka = kafka
    await upgraded.set_up()
    await restore_topics(upgraded, offsets=offsets)
    await outlive_leases(upgraded.dsn)
    old = published_results()
    assert "running" not in old
    assert any(ERASED_WORDS[0] in each["value"] for each in lines("topics.jsonl"))

    async def new_results():
        found = [each for each in await upgraded.records(upgraded.topics.results) if each.timestamp > last_old]
        results = {Result.FromString(each.value).task_id: each.value for each in found}
        return "running" in results and await has_read_all(upgraded) and results

    last_old = max(each["timestamp"] for each in lines("topics.jsonl"))
    async with scripted_model(script) as model:
        monkeypatch.setenv("VECHE_MODEL_URL", model.url)
        monkeypatch.setenv("VECHE_MODEL", "scripted")
        async with upgraded.worker() as worker:
            new = await until(new_results)
            changes = await worker.runtime.memory.history.changes(TENANT, "card")

    running = Result.FromString(new.pop("running"))
    assert (running.status, PARCEL in running.answer) == (STATUS_ANSWERED, True)
    # The first call and its tool's result are in the release's journal.
    assert [call.turn for call in model.calls_of("specialist")] == [1]
    assert {call.data["question"] for call in model.calls} == {"Where is parcel 44?"}
    assert offsets or new.keys() == old.keys()
    for name, value in new.items():
        status = Result.FromString(value).status
        assert status == STATUS_ERASED if name.startswith("zoe") else value == old[name] or status == STATUS_INVALID
    (card,) = [each for each in lines("export.jsonl") if each.get("memory", {}).get("id") == "card"]
    assert len(changes) == len(card["history"])
    assert await tables_holding(upgraded.dsn, ERASED_WORDS) == []
