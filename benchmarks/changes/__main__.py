"""Loads a table's snapshot and then changes to its rows, through Kafka and through the command line."""

import argparse
import asyncio
import sys
from collections.abc import Awaitable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import psutil
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic

from benchmarks.changes.table import TEAM, TOPIC, Message, Table
from benchmarks.throughput.rig import Cost, Rig, metered, open_rig
from tests.support.deployment import VECHE, Deployment
from tests.support.postgres import create_database
from veche_consumers.kafka.input_names import InputName
from veche_consumers.kafka.topics import admin_client
from veche_consumers.settings import Settings
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.database.pool import connect

LEAST_ROWS_PER_CPU_SECOND = 5000
_IN_FORCE = "SELECT count(*) FROM memories WHERE status = 1"
_UNANNOUNCED = "SELECT EXISTS (SELECT FROM unpublished_logs)"
_BYTES = "SELECT pg_database_size(current_database())"
_ROWS_PER_CHANGE = 10


@dataclass(frozen=True)
class Measured:
    cost: Cost
    megabytes: float

    def row(self, door: str, work: str) -> str:
        cost = self.cost
        shares = ", ".join(f"{name} {1e6 * spent / cost.tasks:.0f}" for name, spent in cost.cpu_seconds.items())
        rates = f"{cost.per_cpu_second:,.0f} | {cost.tasks / cost.seconds:,.0f}"
        return f"| {door} | {work} | {cost.tasks:,} | {rates} | {shares} | {self.megabytes:.0f} MB |"


async def measured(work: Awaitable[object], count: int, veche: int, servers: Mapping[str, list[int]]) -> Measured:
    """`veche` is the id of its process, which may end when the work does."""
    process, cpu, most = psutil.Process(veche), [], 0
    running = asyncio.ensure_future(metered(work, count, servers))
    while not running.done():
        with suppress(psutil.NoSuchProcess):
            cpu.append(sum(process.cpu_times()[:2]))
            most = max(most, process.memory_info().rss)
        await asyncio.wait([running], timeout=0.05)
    cost = running.result()
    return Measured(Cost(count, cost.seconds, {"Veche": cpu[-1] - cpu[0], **cost.cpu_seconds}), most / 1e6)


class CommandLine:
    """Each run includes the command's start."""

    def __init__(self, rig: Rig, deployment: Deployment) -> None:
        self._rig, self._deployment = rig, deployment

    async def load(self, messages: Iterable[Message], count: int) -> Measured:
        path = self._deployment.folder / "changes.jsonl"
        with path.open("wb") as file:
            file.writelines((value or b"null") + b"\n" for _, value in messages)
        words = *VECHE, "memory", "add", path, "--input", "staff"
        process = await asyncio.create_subprocess_exec(*words, env=self._deployment.environment(), stdout=sys.stderr)
        found = await measured(process.wait(), count, process.pid, {"Postgres": [self._rig.postgres_pid]})
        assert process.returncode == 0
        path.unlink()
        return found


class Kafka:
    """A worker with every role meets the messages as a backlog, and announces each change on `memory.events`.

    Its start counts, and the producer's CPU does not.
    """

    def __init__(self, rig: Rig, deployment: Deployment) -> None:
        self._rig, self._deployment = rig, deployment

    async def load(self, messages: Iterable[Message], count: int) -> Measured:
        deployment, rig = self._deployment, self._rig
        async with admin_client(deployment.settings()) as admin, connect(deployment.dsn) as pool:
            await admin.create_topics([NewTopic(TOPIC, 1, 1)])
            end = await self._produce(messages)
            group = InputName(DEFAULT_NAME, "staff").group(deployment.settings())

            async def committed() -> int:
                found = (await admin.list_consumer_group_offsets(group)).get(TopicPartition(TOPIC, 0))
                return found.offset if found else 0

            async def caught_up() -> None:
                await worker.ready()
                while await committed() < end or await pool.fetchval(_UNANNOUNCED):
                    assert worker.process.poll() is None, worker.log.read_text()
                    await asyncio.sleep(0.25)

            worker, servers = deployment.spawn(), {"Postgres": [rig.postgres_pid], "Kafka": [rig.broker.pid]}
            found = await measured(caught_up(), count, worker.process.pid, servers)
        await worker.end()
        return found

    async def _produce(self, messages: Iterable[Message]) -> int:
        """Uncompressed, as Kafka Connect sends by default. Returns the topic's end."""
        async with AIOKafkaProducer(bootstrap_servers=self._deployment.kafka, max_batch_size=2**19) as producer:
            for key, value in messages:
                sent = await producer.send(TOPIC, value, key)
            return (await sent).offset + 1


async def through(door: type[Kafka | CommandLine], rig: Rig, table: Table, changes: int) -> float:
    """Prints its lines of the table, and returns the snapshot's rows per CPU-second."""
    deployment = Deployment(rig.broker.address, await create_database(rig.postgres), rig.folder)
    await deployment.set_up(team=str(TEAM), sweep_seconds=Settings().sweep_seconds)
    name = {Kafka: "Kafka", CommandLine: "Command line"}[door]
    try:
        async with connect(deployment.dsn) as pool:
            snapshot = await door(rig, deployment).load(table.snapshot(), table.rows)
            assert await pool.fetchval(_IN_FORCE) == table.rows
            print(snapshot.row(name, "Snapshot"), flush=True)
            if changes:
                changed = await door(rig, deployment).load(table.changes(changes), changes)
                assert await pool.fetchval("SELECT count(*) FROM memories") == table.rows + changes * 9 // 10
                assert await pool.fetchval(_IN_FORCE) == table.rows
                print(changed.row(name, "Changes"), flush=True)
            print(f"PostgreSQL holds {await pool.fetchval(_BYTES) / 1e6:,.0f} MB.", file=sys.stderr)
    finally:
        deployment.kill_processes()
    return snapshot.cost.per_cpu_second


DOORS = {"kafka": Kafka, "file": CommandLine}


async def measure(rows: int, doors: Iterable[str], *, changes: int, schemas: bool) -> float:
    print("| Through | Work | Rows | Per CPU-second | A second | CPU-µs each | Veche's peak memory |")
    print("|---|---|--:|--:|--:|---|--:|", flush=True)
    rates = []
    for door in doors:
        async with open_rig() as rig:
            rates.append(await through(DOORS[door], rig, Table(rows, schemas), changes))
    return min(rates)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.changes", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="a multiple of 100")
    parser.add_argument(
        "--no-schemas", action="store_true", help="as the JSON converter writes with schemas.enable=false"
    )
    parser.add_argument("--through", choices=DOORS, nargs="+", default=[*DOORS])
    parser.add_argument("--only-snapshot", action="store_true", help="change no rows after it")
    arguments = parser.parse_args()
    changes = 0 if arguments.only_snapshot else arguments.rows // _ROWS_PER_CHANGE
    rate = asyncio.run(measure(arguments.rows, arguments.through, changes=changes, schemas=not arguments.no_schemas))
    print(
        f"\nThe slower snapshot: {rate:,.0f} rows per CPU-second. The least allowed is {LEAST_ROWS_PER_CPU_SECOND:,}."
    )
    sys.exit(rate < LEAST_ROWS_PER_CPU_SECOND)


if __name__ == "__main__":
    main()
