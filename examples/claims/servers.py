"""What a company runs already: Kafka with its topics, the database of HR, and Debezium. All are real, and temporary."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from examples.claims.services import APPROVALS, CLAIMS, DECISIONS
from tools.debezium.connect import Connect, read_properties
from tools.kafka.broker import Broker
from tools.postgres import PostgresServer

HERE = Path(__file__).parent
STAFF = "hr.public.staff"


async def _create_topics(kafka: str) -> None:
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka)
    await admin.start()
    try:
        await admin.create_topics([NewTopic(name, 1, 1) for name in (STAFF, CLAIMS, APPROVALS, DECISIONS)])
    finally:
        await admin.close()


@asynccontextmanager
async def open_servers(folder: Path) -> AsyncIterator[tuple[Broker, PostgresServer, Connect]]:
    """Debezium is still starting when this yields."""
    with Broker(folder / "kafka") as kafka, PostgresServer(folder / "hr", wal_level="logical").create() as hr:
        hr.sql((HERE / "staff.sql").read_text())
        await _create_topics(kafka.address)
        url = urlsplit(hr.url)
        address = {"hostname": url.hostname, "port": url.port, "user": url.username, "dbname": url.path[1:]}
        connector = read_properties(HERE / "debezium.properties") | {f"database.{k}": v for k, v in address.items()}
        with Connect(folder / "debezium", kafka.address, connector) as debezium:
            yield kafka, hr, debezium
