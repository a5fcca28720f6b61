"""Each change takes effect once, and none undoes a later one."""

import asyncio
import random

import pytest

from tests.pipeline.memory.changes.table import Table, person
from veche_pipeline.memory.changes import stream
from veche_pipeline.memory.changes.events import ChangeEvent


async def test_inserts_updates_and_deletes_keep_the_facts_current_and_the_past_readable(table):
    await table.apply(table.event("r", person("ana", 3)), table.event("c", person("bo", 4)))
    before = await table.revision()
    await table.apply(table.event("u", person("ana", 6)), table.event("d", before={"code": "bo"}))

    assert await table.levels() == {"ana": 6}
    assert await table.levels(revision=before) == {"ana": 3, "bo": 4}
    assert not table.world.memory.writer.embedder.seen
    assert await table.world.selected("level(ana, 6)") == []


async def test_redelivery_a_mirrored_replay_and_an_unchanged_row_write_nothing(table):
    events = [table.event("c", person("ana", 3)), table.event("u", person("ana", 6))]
    events += [table.event("c", person("bo", 1)), table.event("d", before={"code": "bo"})]
    events += [table.message(None, {"code": "bo"}), table.event("c", person("bo", 2))]
    await table.apply(*events)
    revision = await table.revision()

    for event in events:
        await table.apply(event)
    await table.apply(*map(table.sent_again, events))
    await table.apply(table.event("u", person("ana", 6, unread="x")), table.event("r", person("bo", 2)))

    assert await table.revision() == revision
    assert await table.levels() == {"ana": 6, "bo": 2}


async def test_a_frozen_owner_cannot_undo_a_change_that_wrote_nothing(table):
    first, second, third = (table.event("u", person("ana", level)) for level in (3, 6, 3))
    await table.apply(first, third)
    assert await table.statuses(second) == ["duplicate"]
    assert await table.levels() == {"ana": 3}


async def test_an_old_snapshot_loses_and_a_transaction_that_was_open_during_one_wins(table):
    old = table.event("r", person("ana", 1))
    await table.apply(table.event("u", person("ana", 2)), table.sent_again(old))
    assert await table.levels() == {"ana": 2}

    began = table.now()
    await table.apply(table.event("r", person("ana", 3), lsn=9000))
    await table.apply(table.event("u", person("ana", 4), lsn=8000, ts_ms=began))
    assert await table.levels() == {"ana": 4}


async def test_a_new_topic_a_restored_database_and_a_clock_set_back_lose_no_change(table):
    await table.apply(*(table.event("u", person("ana", level)) for level in (1, 2, 3)))
    table.offsets.clear()
    await table.apply(table.event("u", person("ana", 4)))
    assert await table.levels() == {"ana": 4}
    await table.apply(table.event("u", person("ana", 5), lsn=7))
    assert await table.levels() == {"ana": 5}
    await table.apply(table.event("u", person("ana", 6), ts_ms=table.now() - 60_000))
    assert await table.levels() == {"ana": 6}


async def test_a_replay_applies_a_new_mapping_to_the_latest_change_only(table):
    events = [table.event("u", person("ana", level, pay=level * 100)) for level in (3, 6)]
    await table.apply(*events)
    table.use(facts={"level": "level", "salary": "pay"})
    assert await table.statuses(*events) == ["duplicate", "active"]
    assert await table.values("salary") == {"ana": "600"}


async def test_the_key_finds_a_row_whose_id_is_not_its_primary_key(table):
    table.use(tenant=None, tenant_from="firm")
    rows = [person("ana", 3, firm="acme"), person("bo", 4, firm="acme")]
    await table.apply(*(table.event("c", row, key={"id": n}) for n, row in enumerate(rows)))
    await table.apply(table.event("d", before={"id": 0, "code": "", "level": 0, "firm": ""}, key={"id": 0}))
    await table.apply(table.event("u", person("bob", 4, firm="globex"), key={"id": 1}))

    assert await table.levels() == {}
    assert await table.levels(tenant="globex") == {"bob": 4}


@pytest.mark.parametrize("freed_by", ["a rename", "a delete"])
@pytest.mark.parametrize("later", ["u", "d"])
async def test_an_id_that_passes_to_another_row_is_not_lost_when_that_rows_partition_lags(table, freed_by, later):
    first, second = {"key": {"id": 1}}, {"key": {"id": 2}, "partition": 1}
    ahead = [table.event("c", person("ana", 3), **first)]
    if freed_by == "a rename":
        ahead.append(table.event("u", person("anna", 3), **first))
    else:
        ahead.append(table.event("d", before={"id": 1}, **first))
    lagging = table.event("c", person("ana", 5), **second)
    ahead.append(table.event("u", person("anna", 4), **first))
    ahead.append(table.event(later, person("anna", 4) if later == "u" else None, before={"id": 1}, **first))

    for event in (*ahead, *ahead, lagging, *ahead):
        await table.apply(event)
    assert await table.levels() == {"ana": 5} | ({"anna": 4} if later == "u" else {})


@pytest.mark.parametrize("new_key_first", [False, True])
async def test_a_changed_primary_key_keeps_the_row(table, new_key_first):
    await table.apply(table.event("c", person("ana", 3), key={"id": 1}))
    at = {"lsn": 5000, "ts_ms": table.now()}
    old = [table.event("d", before=person("ana", 3), key={"id": 1}, **at), table.message(None, {"id": 1})]
    new = [table.event("c", person("ana", 3), key={"id": 2}, partition=1, **at)]
    for event in new + old if new_key_first else old + new:
        await table.apply(event)
    assert await table.levels() == {"ana": 3}


async def test_a_truncation_deletes_what_came_before_it_on_any_partition(table, monkeypatch):
    monkeypatch.setattr(stream, "PAGE", 2)
    await table.apply(*(table.event("c", person(f"p{n}", 1)) for n in range(5)))
    slow = table.event("c", person("slow", 2), partition=1)
    truncation = table.event("t")
    await table.apply(table.event("c", person("quick", 3), partition=2))

    (receipt,) = await table.apply(truncation)
    await table.apply(slow, table.event("c", person("p1", 4)), truncation)

    assert "5" in receipt.reason
    assert await table.levels() == {"quick": 3, "p1": 4}


async def test_a_compacted_topic_of_plain_rows_goes_by_offset_and_deletes_by_key(table):
    table.use(format="json")
    from_file = ChangeEvent(person("cy", 1), table.now(), "staff.jsonl", 1)
    first, second = (table.message(person("ana", level), "a") for level in (3, 6))
    await table.apply(
        from_file, first, second._replace(sent_ms=first.sent_ms - 5000), table.message(person("bo", 2), "b")
    )
    await table.apply(first, table.message(None, "b"), table.message(None, "cy"), table.message(None, "nobody"))
    assert await table.levels() == {"ana": 6}

    await table.apply(table.message({"code": "ana", "__deleted": "true"}, "a"))
    assert await table.levels() == {}


@pytest.mark.parametrize("seed", range(4))
async def test_workers_that_repeat_and_overlap_end_as_the_table_does(table, other, seed):
    chance, rows, events = random.Random(seed), {}, []
    for _ in range(120):
        code = f"p{chance.randrange(8)}"
        partition = int(code[1]) % 3
        if chance.random() < 0.02:
            rows.clear()
            events.append(table.event("t"))
        elif code in rows and chance.random() < 0.3:
            del rows[code]
            events.append(table.event("d", before={"code": code}, partition=partition))
            events.append(table.message(None, {"code": code}, partition))
        else:
            rows[code] = chance.randrange(4)
            events.append(table.event(chance.choice("cuur"), person(code, rows[code]), partition=partition))
    other.team = table.world.team

    async def consume(worker, partition):
        own, at = [event for event in events if event.partition == partition], 0
        while at < len(own):
            size = chance.randint(1, 12)
            await worker.apply(*own[at : at + size])
            at = max(0, at + size - chance.choice([0, 0, 0, 9]))

    await asyncio.gather(*(consume(worker, partition) for worker in (table, Table(other)) for partition in range(3)))
    assert await table.levels() == rows


@pytest.mark.parametrize("written", [str, float])
async def test_a_time_that_a_tool_has_rewritten_still_gives_the_order(table, written):
    earlier, later = ({"op": "u", "after": person("ana", n), "source": {"ts_ms": written(table.now())}} for n in (1, 2))
    await table.apply(table.message(later, None), table.message(earlier, None))
    assert await table.levels() == {"ana": 2}


async def test_an_id_is_one_row_however_its_accents_are_composed(table):
    await table.apply(table.event("c", person("ren\u00e9", 3)), table.event("u", person("rene\u0301", 6)))
    assert await table.levels() == {"ren\u00e9": 6}
    await table.apply(table.event("d", before={"code": "rene\u0301"}))
    assert await table.levels() == {}
