from datetime import timedelta

import pytest
from aiokafka.admin import NewTopic

from tools.ports import free_port
from veche_consumers.diagnosis.findings import CheckWarning
from veche_consumers.diagnosis.kafka import check_topics
from veche_consumers.kafka.topic_settings import kafka_retention
from veche_consumers.kafka.topics import admin_client
from veche_consumers.settings import Settings
from veche_schemas.errors import CannotStart
from veche_schemas.v1.memory_command_pb2 import Erase, MemoryCommand

DAY_MS = 86_400_000


async def made_by_an_administrator(deployment, topic, config):
    async with admin_client(deployment.settings()) as admin:
        await admin.create_topics([NewTopic(topic, 2, 1, topic_configs=config)])
    return await deployment.set_up()


async def test_the_receipts_date_is_that_of_the_topic_that_keeps_longest(deployment):
    longer = {"retention.ms": str(60 * DAY_MS), "segment.ms": str(7 * DAY_MS)}
    await made_by_an_administrator(deployment, deployment.topics.results, longer)
    async with deployment.worker(["memory"]), deployment.client() as client:
        receipt = (await client.execute(MemoryCommand(tenant="acme", actor="olga", erase=Erase(user="ana")))).erasure
    assert receipt.kafka_copies_expire_at.ToDatetime() - receipt.erased_at.ToDatetime() == timedelta(days=67)
    with pytest.raises(CheckWarning, match=r"67 days.*VECHE_RETENTION_DAYS"):
        await check_topics(deployment.settings())


@pytest.mark.parametrize(
    "config", [{"cleanup.policy": "compact"}, {"retention.ms": "-1"}, {"retention.ms": str(2**63 - 1)}]
)
async def test_a_topic_without_a_time_limit_gives_its_name_and_no_date(deployment, config):
    await made_by_an_administrator(deployment, deployment.topics.tasks, config)
    retention = await kafka_retention(deployment.settings())
    assert retention.longest is None
    assert retention.caveat.endswith(f": {deployment.topics.tasks}.")


async def test_the_command_line_shows_why_there_is_no_date(deployment):
    await made_by_an_administrator(deployment, deployment.topics.results, {"cleanup.policy": "compact"})
    done = await deployment.command("memory", "forget", "--tenant", "acme", "--user", "ana", "--yes")
    assert ("compacted" in done.stdout, "age out" in done.stdout) == (True, False), done.stdout + done.stderr
    done = await deployment.command(
        "memory", "forget", "--tenant", "acme", "--user", "ben", "--yes", "--json", kafka=""
    )
    assert "VECHE_KAFKA is not set" in done.stdout


async def test_an_erasure_does_not_wait_for_a_broker_that_is_away():
    retention = await kafka_retention(Settings(kafka=f"127.0.0.1:{free_port()}"))
    assert (retention.longest, "unknown" in retention.caveat) == (None, True)


async def test_a_topic_that_puts_its_own_time_on_messages_is_refused(deployment):
    topic = deployment.topics.memory_commands
    await made_by_an_administrator(deployment, topic, {"message.timestamp.type": "LogAppendTime"})
    done = await deployment.command("setup")
    assert (done.returncode, topic in done.stderr) == (2, True)
    with pytest.raises(CannotStart, match=r"message\.timestamp\.type=CreateTime"):
        async with deployment.worker():
            pass
