"""Columns as Debezium writes them.

recorded/ holds what Debezium 3.7.1 sent for a PostgreSQL table, through the JSON converter with and without schemas:
a snapshot of ana, an update that leaves her long notes alone, an insert of bo, his renaming to bob, the deletion of
ana, and a truncation.
"""

import io
import json
from decimal import Decimal
from pathlib import Path

import fastavro
import pytest

from tests.pipeline.memory.changes.table import ONTOLOGY, RULES, STAFF
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure

UNAVAILABLE = "__debezium_unavailable_value"


def recorded(name):
    records = map(json.loads, (Path(__file__).with_name("recorded") / f"{name}.jsonl").read_text().splitlines())
    return [
        ChangeEvent(
            each["value"] and each["value"].encode(),
            each["timestamp"],
            "hr",
            offset,
            0,
            each["key"] and each["key"].encode(),
        )
        for offset, each in enumerate(records)
    ]


@pytest.mark.parametrize("name", ["with_schemas", "without_schemas"])
async def test_real_events_give_the_tables_values(table, name):
    salary = "salary" if name == "with_schemas" else {"from": "salary", "scale": 2}
    facts = {"level": "level", "salary": salary, "hired": "hired", "seen": "seen", "notes": "notes"}
    table.use(facts=facts | {"desk": "prefs.desk"})
    *changes, deletion, tombstone, truncation = recorded(name)

    assert not [receipt.error for receipt in await table.apply(*changes) if receipt.HasField("error")]
    assert await table.levels() == {"ana": 6, "bob": 1}
    assert await table.values("salary") == {"ana": "-1234.5", "bob": "10"}
    assert await table.values("hired") == {"ana": "2021-03-04", "bob": "1969-12-31"}
    assert (await table.values("seen"))["ana"].startswith("2024-05-06T07:08:09.123456")
    assert await table.values("notes") == {"ana": "n" * 2100, "bob": "new"}
    assert await table.values("desk") == {"ana": "d4", "bob": "d5"}
    await table.apply(deletion, tombstone)
    assert await table.levels() == {"bob": 1}
    await table.apply(truncation)
    assert await table.levels() == {}


@pytest.mark.parametrize("name", ["with_schemas", "without_schemas"])
@pytest.mark.parametrize(
    ("predicate", "column", "start"),
    [
        ("salary", "bonus", "0.125"),
        ("seen", "seen_ms", "2024-05-06T07:08:09.123"),
        ("seen", "seen_tz", "2024-05-06T07:08:09"),
    ],
)
async def test_other_kinds_of_decimal_and_time(table, name, predicate, column, start):
    table.use(facts={predicate: column})
    await table.apply(recorded(name)[0])
    assert (await table.values(predicate))["ana"].startswith(start)


async def test_what_no_schema_explains_is_never_guessed(table):
    table.use(facts={"salary": "salary"})
    (receipt,) = await table.apply(recorded("without_schemas")[0])
    assert (receipt.error.field, "`scale`" in receipt.error.message) == ("salary", True)

    table.use(facts={"seen": "seen"})
    (receipt,) = await table.apply(table.event("c", {"code": "cy", "seen": 253402300799000}))
    assert "`unit`" in receipt.error.message


async def test_a_value_that_was_left_out_comes_from_before_or_is_not_known(table):
    table.use(facts={"notes": "notes", "level": "level"})
    row = {"code": "ana", "level": 2, "notes": UNAVAILABLE}
    await table.apply(table.event("u", row))
    assert await table.levels() == {"ana": 2}
    with pytest.raises(Failure, match="notes of ana, which is not known"):
        await table.values("notes")

    await table.apply(table.event("u", row, before=row | {"notes": "long"}))
    assert await table.statuses(table.event("u", row)) == ["duplicate"]
    assert await table.values("notes") == {"ana": "long"}


async def test_the_avro_converter_keeps_connects_names_in_its_schema(table):
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    columns = {
        "code": "string",
        "salary": decimal
        | {"connect.name": "org.apache.kafka.connect.data.Decimal", "connect.parameters": {"scale": "2"}},
        "hired": ["null", {"type": "int", "connect.name": "io.debezium.time.Date"}],
        "seen": {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"},
    }
    row = {"type": "record", "name": "Value", "fields": [{"name": n, "type": t} for n, t in columns.items()]}
    fields = {"before": ["null", row], "after": ["null", "hr.staff.Value"], "op": "string"}
    schema = {"type": "record", "name": "Envelope", "namespace": "hr.staff"}
    schema["fields"] = [{"name": name, "type": kind} for name, kind in fields.items()]
    staff = STAFF | {"schema": "staff.avsc", "facts": {name: name for name in ("salary", "hired", "seen")}}
    files = {"team.yaml": json.dumps({"inputs": {"staff": staff}}).encode(), "staff.avsc": json.dumps(schema).encode()}
    table.world.team = Team.from_files("people", files | {"people.ttl": ONTOLOGY, "people.swrl": RULES})
    after, value = {"code": "ana", "salary": Decimal("10.25"), "hired": 365, "seen": 86_400_000_000}, io.BytesIO()
    fastavro.schemaless_writer(value, schema, {"before": None, "after": after, "op": "c"})

    await table.apply(table.message(value.getvalue(), None))

    assert await table.values("salary") == {"ana": "10.25"}
    assert await table.values("hired") == {"ana": "1971-01-01"}
    assert (await table.values("seen"))["ana"].startswith("1970-01-02T00:00:00")


async def test_a_column_that_is_altered_is_read_by_each_events_own_schema(table):
    table.use(facts={"salary": "salary"})
    snapshot = recorded("with_schemas")[0]
    altered = snapshot.value.replace(b'"scale":"2"', b'"scale":"3"')
    for value, salary in ((snapshot.value, "-1234.5"), (altered, "-123.45"), (snapshot.value, "-1234.5")):
        await table.apply(snapshot._replace(value=value))
        assert await table.values("salary") == {"ana": salary}

    for broken in (snapshot.value[:-1], snapshot.value[:-1] + b',"payload":null}'):
        (receipt,) = await table.apply(snapshot._replace(value=broken))
        assert "not valid JSON" in receipt.error.message
