"""What release 613919a stored, and how to put it back on Postgres and Kafka. `record.py` made the files."""

import json
from pathlib import Path

import asyncpg
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from veche_schemas.v1.result_pb2 import Result

RELEASE = Path(__file__).with_name("release")
TENANT = "hearth"
KEYS = json.loads((RELEASE / "keys.json").read_text())
# Words that only the erased memories and tasks held.
ERASED_WORDS = ("quokka", "Marzipan", "pangolin")


def lines(name):
    return [json.loads(line) for line in (RELEASE / name).read_text(encoding="utf-8").split("\n") if line]


def published_results():
    """The bytes of each result that the release published, by the task's id."""
    values = [each["value"].encode("latin-1") for each in lines("topics.jsonl") if each["topic"] == "results"]
    return {Result.FromString(value).task_id: value for value in values}


async def restore_database(dsn):
    """Leaves the database at the release's schema, for today's code to migrate, and tied to no topic prefix."""
    connection = await asyncpg.connect(dsn)
    await connection.execute((RELEASE / "database.sql").read_text(encoding="utf-8"))
    await connection.execute("DELETE FROM public.deployment")
    await connection.close()


async def restore_topics(deployment, *, offsets):
    """Each message gets its old partition, offset and time. Without `offsets`, workers read them all again."""
    async with AIOKafkaProducer(bootstrap_servers=deployment.kafka) as producer:
        for each in lines("topics.jsonl"):
            await producer.send(
                f"{deployment.prefix}.{each['topic']}",
                each["value"].encode("latin-1"),
                key=each["key"] and each["key"].encode(),
                partition=each["partition"],
                timestamp_ms=each["timestamp"],
                headers=[(name, value.encode("latin-1")) for name, value in each["headers"].items()],
            )
    for each in lines("offsets.jsonl") if offsets else ():
        committed = {TopicPartition(f"{deployment.prefix}.{topic}", n): at for topic, n, at in each["offsets"]}
        group = f"{deployment.prefix}.{each['group']}"
        async with AIOKafkaConsumer(bootstrap_servers=deployment.kafka, group_id=group) as consumer:
            consumer.assign([*committed])
            await consumer.commit(committed)


async def tables_holding(dsn, words):
    connection = await asyncpg.connect(dsn)
    await connection.execute("SET bytea_output = escape")
    tables = [row[0] for row in await connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    holding = [
        table
        for table in tables
        if await connection.fetchval(f'SELECT count(*) FROM "{table}" t WHERE t::text ~* $1', "|".join(words))
    ]
    await connection.close()
    return holding


def as_far_as(old, new):
    """`new` without the fields that were added after `old` was printed, so that the two can be compared."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(value, new.get(name)) for name, value in old.items()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [*map(as_far_as, old, new)]
    return new
