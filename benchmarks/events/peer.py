"""The consumer that a user would write instead of Veche. It works on a whole batch at a time."""

import asyncio
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import asyncpg
import orjson
import uvloop
import zen
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

RULES = Path(__file__).with_name("decision.json").read_text()
TABLE = "CREATE TABLE decisions (id text PRIMARY KEY, event bytea, reply bytea, decided_at timestamptz DEFAULT now())"
INSERT = "INSERT INTO decisions SELECT * FROM unnest($1::text[], $2::bytea[], $3::bytea[]) ON CONFLICT DO NOTHING"


def evaluator(call: str) -> Callable[..., dict]:
    """zen-engine has two ways to evaluate. The one on a decision hands each call to another thread."""
    if call == "decision":
        return zen.ZenEngine().create_decision(RULES).evaluate
    engine = zen.ZenEngine({"loader": {"type": "static", "content": {"claims": orjson.loads(RULES)}}})
    return partial(engine.evaluate, "claims")


async def main(call: str, kafka: str, dsn: str, group: str, events: str, replies: str) -> None:
    evaluate = evaluator(call)
    database = await asyncpg.connect(dsn)
    await database.execute(TABLE)
    reading = {"group_id": group, "enable_auto_commit": False, "auto_offset_reset": "earliest"}
    async with (
        AIOKafkaConsumer(events, bootstrap_servers=kafka, **reading) as consumer,
        AIOKafkaProducer(bootstrap_servers=kafka, acks="all", max_batch_size=256 * 1024) as producer,
    ):
        while True:
            batches = await consumer.getmany(timeout_ms=1000, max_records=1000)
            if not (records := [record for batch in batches.values() for record in batch]):
                continue
            ids, values = [orjson.loads(record.value)["claimId"] for record in records], []
            for id_, record in zip(ids, records, strict=True):
                decided = evaluate(record.value, {"trace": True})
                values.append(orjson.dumps({"task_id": id_, "output": decided["result"], "trace": decided["trace"]}))
            await database.execute(INSERT, ids, [record.value for record in records], values)
            sent = [
                await producer.send(replies, value, key=record.key, headers=[*record.headers])
                for record, value in zip(records, values, strict=True)
            ]
            await asyncio.gather(*sent)
            await consumer.commit()


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
