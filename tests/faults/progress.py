"""How far the workers have come, as Kafka and the ledger tell it."""

import asyncio
import time

from veche_consumers.kafka.topics import admin_client, topic_names
from veche_pipeline.core.retry import retry

_DUE = """SELECT (SELECT count(*) FROM tasks WHERE due_at IS NOT NULL)
               + (SELECT count(*) FROM memory_commands WHERE NOT published)"""


async def wait_for_quiet(deployment, pool, *inputs, still_seconds=120):
    """Until every message is committed and the ledger has nothing due, or nothing moves. Returns what is left."""
    own = [
        name
        for name in topic_names(deployment.settings())
        if name.endswith((".tasks", ".commands")) or ".role." in name
    ]
    left, moved_at = None, time.monotonic()
    while left != (0, 0) and time.monotonic() - moved_at < still_seconds:
        await asyncio.sleep(1)
        committed = await _committed(deployment)
        if left != (
            left := (await deployment.count(*own, *inputs) - committed, await retry(lambda: pool.fetchval(_DUE)))
        ):
            moved_at = time.monotonic()
    return sum(map(abs, left))


async def groups_are_whole(deployment, workers):
    """Whether each consumer group has settled, with every worker in it and no other."""
    async with admin_client(deployment.settings()) as admin:
        replies = [await admin.describe_consumer_groups([name]) for name in await _group_names(admin)]
    groups = [group for (reply,) in replies for group in reply.to_object()["groups"]]
    return groups and all(each["state"] == "Stable" and len(each["members"]) % workers == 0 for each in groups)


async def _committed(deployment):
    async with admin_client(deployment.settings()) as admin:
        offsets = [await admin.list_consumer_group_offsets(name) for name in await _group_names(admin)]
    return sum(each.offset for of_group in offsets for each in of_group.values())


async def _group_names(admin):
    return {name for name, _ in await admin.list_consumer_groups()}
