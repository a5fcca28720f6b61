"""The company's own services. They are plain Kafka clients, and import nothing of Veche's."""

import asyncio
import io
import json
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

CLAIMS, APPROVALS, DECISIONS = "expenses.claims", "expenses.approvals", "expenses.decisions"

_CLAIM = fastavro.schema.load_schema(str(Path(__file__).with_name("expenses") / "claim.avsc"))
_CORRELATION = "correlation-id"
_REPLY_SECONDS = 120


@dataclass(frozen=True)
class Services:
    producer: AIOKafkaProducer
    consumer: AIOKafkaConsumer

    async def claim(self, claim_id: str, employee: str, **amounts: str) -> str:
        """Sends it in Avro, and returns its correlation id."""
        lines = [{"purpose": purpose, "amount": Decimal(amount)} for purpose, amount in amounts.items()]
        value = io.BytesIO()
        fastavro.schemaless_writer(value, _CLAIM, {"claimId": claim_id, "employee": employee, "lines": lines})
        return await self._send(CLAIMS, claim_id, value.getvalue())

    async def approve(self, approval_id: str, claim_id: str, approver: str) -> str:
        """Sends it in JSON, and returns its correlation id."""
        approval = {"approvalId": approval_id, "claimId": claim_id, "approver": approver}
        return await self._send(APPROVALS, claim_id, json.dumps(approval).encode())

    async def next_decision(self) -> tuple[str, str, dict[str, Any]]:
        """Its key, its correlation id and its value."""
        record = await asyncio.wait_for(self.consumer.getone(), _REPLY_SECONDS)
        return record.key.decode(), dict(record.headers)[_CORRELATION].decode(), json.loads(record.value)

    async def _send(self, topic: str, key: str, value: bytes) -> str:
        correlation_id = uuid.uuid4().hex[:8]
        await self.producer.send_and_wait(topic, value, key.encode(), headers=[(_CORRELATION, correlation_id.encode())])
        return correlation_id


@asynccontextmanager
async def open_services(kafka: str) -> AsyncIterator[Services]:
    async with (
        AIOKafkaProducer(bootstrap_servers=kafka) as producer,
        AIOKafkaConsumer(DECISIONS, bootstrap_servers=kafka, auto_offset_reset="earliest") as consumer,
    ):
        yield Services(producer, consumer)
