"""What release 613919a stored is found and exported."""

from tests.consumers.api.test_audit import exported
from tests.consumers.api.test_search import found
from tests.support.server import served
from tests.upgrade.stored import KEYS


async def test_its_tasks_and_memories_are_found_and_exported(upgraded):
    assert [memory["id"] for memory in await upgraded.printed("memory", "search", "burr", "--tenant=hearth")] == ["sku"]
    assert "second-turn" in [task["task_id"] for task in await upgraded.printed("tasks", "lisbon", "--tenant=hearth")]
    async with served(upgraded.settings()) as server:
        operator = await server.holding(KEYS["operator"])
        assert await found(operator, "/v1/memories", key="home-city", status="superseded") == ["berlin"]
        assert await found(operator, output="priority:highest")
        assert await found(operator, q="zoe", user="zoe") == []
        lines = await exported(operator)
        assert {line["type"] for line in lines} == {"activation", "task", "ruling", "review", "erasure"}
        tasks = [line["id"] for line in lines if line["type"] in ("task", "ruling")]
        assert tasks[::-1] == await found(operator, limit=500)
