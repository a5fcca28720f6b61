"""A table of staff, as Debezium's PostgreSQL connector sends it. Its team is that of the example."""

import json
import random
import time
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
TEAM = ROOT / "examples/claims/expenses"
TOPIC = "hr.public.staff"

Message = tuple[bytes, bytes | None]

_RECORDED = ROOT / "tests/pipeline/memory/changes/recorded/with_schemas.jsonl"
_DECIMAL = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
_COLUMNS = {
    "login": {"type": "string"},
    "name": {"type": "string"},
    "grade": {"type": "int32"},
    "spending_limit": _DECIMAL,
}


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


@dataclass
class Table:
    """Without `schemas` the connector writes decimals as strings, since nothing else would give their scale."""

    rows: int
    schemas: bool

    def __post_init__(self) -> None:
        real = json.loads(json.loads(_RECORDED.read_text().splitlines()[0])["value"])
        columns = [each | {"optional": False, "field": name} for name, each in _COLUMNS.items()]
        for field in real["schema"]["fields"][:2]:
            field["fields"] = columns
        self._envelope, self._lsn = real["payload"], 0
        self._value_schema = _compact(real["schema"])
        self._key_schema = _compact({"type": "struct", "fields": columns[:1]})

    def snapshot(self) -> Iterator[Message]:
        for number in range(self.rows):
            yield self._message("r", number, grade=1 + number % 9)

    def changes(self, count: int) -> Iterator[Message]:
        """To rows all over the table: eight updates for each insert and each delete, which has its tombstone."""
        for turn, number in enumerate(random.Random(0).sample(range(self.rows), count)):
            if turn % 10 == 0:
                yield self._message("c", self.rows + turn, grade=1)
            elif turn % 10 == 1:
                key, value = self._message("d", number, grade=0)
                yield from ((key, value), (key, None))
            else:
                yield self._message("u", number, grade=10)

    def _message(self, operation: str, number: int, *, grade: int) -> Message:
        self._lsn += 200 * (operation != "r")
        now, cents = int(1000 * time.time()), 10_000 + number % 90_000
        limit = b64encode(cents.to_bytes(3)).decode() if self.schemas else f"{cents / 100:.2f}"
        row = {"login": f"e{number:06}", "name": f"Person {number}", "grade": grade, "spending_limit": limit}
        source = self._envelope["source"] | {"ts_ms": now, "lsn": self._lsn}
        before, after = (row, None) if operation == "d" else (None, row)
        envelope = self._envelope | {"before": before, "after": after, "source": source, "op": operation, "ts_ms": now}
        return self._written({"login": row["login"]}, self._key_schema), self._written(envelope, self._value_schema)

    def _written(self, payload: object, schema: str) -> bytes:
        return (f'{{"schema":{schema},"payload":{_compact(payload)}}}' if self.schemas else _compact(payload)).encode()
