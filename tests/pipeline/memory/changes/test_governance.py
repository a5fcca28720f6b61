"""A row is held to the same rules as any memory, and a bad one bends no verdict."""

import pytest

from tests.pipeline.memory.changes.table import ONTOLOGY, person, team_with
from tests.pipeline.memory.world import dump
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.teams.team import Team
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure


def level_of(code, level):
    return [{"subject": code, "predicate": "level", "value": level}]


@pytest.mark.parametrize("bad", [person("ana", "six"), person("ana", None), b"{cut off", {"op": "u"}])
async def test_a_bad_change_stops_no_other_and_fails_the_tasks_that_need_its_row(table, bad):
    await table.apply(table.event("c", person("ana", 3)))
    event = table.event("u", bad) if "code" in str(bad) else table.message(bad, {"code": "ana"})
    refused, stored = await table.apply(event, table.event("c", person("bo", 7)))

    assert refused.error.message
    assert short_name(stored, "status") == "active"
    assert await table.world.truth("Manager(bo)") == "true"
    assert await table.world.truth("Staffed(?room)") == "unknown"
    for ask in ("Manager(ana)", "Manager(?anyone)"):
        with pytest.raises(Failure, match="level of ana, which is not known"):
            await table.world.truth(ask)

    await table.apply(table.event("u", person("ana", 6)), event)
    assert await table.levels() == {"ana": 6, "bo": 7}


async def test_a_new_row_that_is_bad_is_not_taken_for_no_row_until_it_is_deleted(table):
    (receipt,) = await table.apply(table.event("c", {"code": "ana", "grade": 6}))
    assert receipt.error.field == "level"
    with pytest.raises(Failure, match="not known"):
        await table.world.truth("Manager(ana)")
    await table.apply(table.event("d", before={"code": "ana"}))
    assert await table.world.truth("Manager(ana)") == "unknown"


async def test_a_secret_is_refused_and_contact_details_make_a_row_personal(table):
    table.use(facts={"notes": "notes"})
    rows = [{"code": "ana", "notes": "The password is Tr0ub4dor&3"}, {"code": "bo", "notes": "Mail bo@example.org"}]
    secret, personal = await table.apply(*(table.event("c", row) for row in rows))

    assert "secret" in secret.error.message
    assert b"Tr0ub4dor" not in await dump(table.world.pool)
    assert short_name(await table.world.get(personal.id), "sensitivity") == "personal"


async def test_a_row_that_the_policy_would_hold_or_that_contradicts_itself_is_refused(table):
    table.use(facts={"desk": "desk"}, **{"class": "Employee"})
    absurd, fine = await table.apply(*(table.event("c", {"code": code, "desk": "ana"}) for code in ("ana", "bo")))
    assert "inconsistent" in absurd.error.message
    assert not fine.HasField("error")

    table.use(memory={"critical": ["level"]})
    (held,) = await table.apply(table.event("c", person("cy", 1)))
    assert "critical" in held.error.message


async def test_rows_may_swap_a_value_that_only_one_can_have(table):
    table.use(facts={"desk": "desk"})
    for desks in ({"ana": "d1", "bo": "d2"}, {"ana": "d2", "bo": "d1"}):
        for code, desk in desks.items():
            await table.apply(table.event("u", {"code": code, "desk": desk}))
        assert await table.values("desk") == desks


async def test_a_row_replaces_a_tools_memory_and_gives_way_to_an_operators(table):
    world = table.world
    await world.add("old", "Ana is on level 1.", source="tool", source_ref="hr/1", facts=level_of("ana", 1))
    await table.apply(table.event("c", person("ana", 2)))
    assert await world.status("old") == "superseded"

    await world.add("ruling", "Ana is on level 9.", facts=level_of("ana", 9))
    await table.apply(table.event("u", person("ana", 3)), table.event("u", person("ana", 4)))
    assert await table.levels() == {"ana": 9}

    await world.do(retract={"id": "ruling"})
    assert await table.levels() == {"ana": 4}


@pytest.mark.parametrize("target", ["first version", "last version", "owner", "tenant"])
async def test_erasure_takes_every_version_and_no_old_message_brings_one_back(table, target):
    table.use(owner="code")
    events = [table.event("u", person("zebedee", level)) for level in (1, 2, 3)]
    first, _, last = await table.apply(*events)
    waiting = table.event("u", person("zebedee", 4))
    targets = {"first version": {"memory_id": first.id}, "last version": {"memory_id": last.id}}
    await table.world.do(erase=(targets | {"owner": {"user": "zebedee"}, "tenant": {"whole_tenant": True}})[target])

    await table.apply(*events, waiting, *map(table.sent_again, [*events, waiting]))
    assert b"zebedee" not in (await dump(table.world.pool)).replace(b"zebedee" * (target == "owner"), b"", 1)
    assert await table.levels() == {}

    await table.apply(table.event("u", person("zebedee", 5)))
    assert await table.levels() == {"zebedee": 5}


@pytest.mark.parametrize("target", ["row", "owner", "tenant"])
async def test_a_file_brings_back_no_row_that_was_erased_after_it_was_made(table, target):
    def from_file(as_of_ms):
        return ChangeEvent(person("ana", 3), table.now(), "staff.jsonl", 1, as_of_ms=as_of_ms)

    table.use(format="json", owner="code")
    (stored,), before = await table.apply(from_file(0)), table.now()
    table.now()
    targets = {"row": {"memory_id": stored.id}, "owner": {"user": "ana"}, "tenant": {"whole_tenant": True}}
    await table.world.do(erase=targets[target])

    assert await table.statuses(from_file(0), from_file(before)) == ["refused", "refused"]
    assert await table.levels() == {}
    assert await table.statuses(from_file(table.now())) == ["active"]


async def test_an_old_file_does_not_give_a_stored_row_back_to_an_erased_owner(table):
    def owned_by(user):
        return ChangeEvent(person("post7", 3, holder=user), table.now(), "staff.jsonl", 1, as_of_ms=0)

    table.use(format="json", owner="holder")
    await table.apply(owned_by("bo"))
    await table.world.do(erase={"user": "ana"})
    assert await table.statuses(owned_by("ana")) == ["refused"]


async def test_opting_out_does_not_pass_for_having_no_facts(table):
    table.use(owner="code")
    await table.world.do(consent={"user": "ana", "remember": False})
    assert await table.statuses(table.event("c", person("ana", 6))) == ["refused"]
    with pytest.raises(Failure, match="not known"):
        await table.world.truth("Manager(ana)")


async def test_time_a_revert_and_a_correction_leave_rows_as_the_table_has_them(table):
    table.use(memory={"retention_days": {"fact": 30}})
    old, new = await table.apply(table.event("c", person("ana", 1)), table.event("u", person("ana", 2)))
    await table.world.do(revert={"revision": 1})
    correction = {"id": new.id, "replacement": {"text": "Level 3.", "facts": level_of("ana", 3)}}
    assert "correct that row" in (await table.world.do(correct=correction)).error.message
    table.world.clock.advance(days=5000)

    assert await table.world.memory.maintenance.keep_up(table.world.team) == {"delete": 1}
    assert await table.levels() == {"ana": 2}
    with pytest.raises(Failure):
        await table.world.get(old.id)


async def test_an_input_goes_on_from_an_imported_export(table):
    await table.apply(table.event("c", person("ana", 1)), table.event("c", person("bo", 2)))
    transfer = table.world.memory.transfer
    await transfer.restore("copy", [record async for record in transfer.export("acme")])
    table.use(tenant="copy")
    await table.apply(table.event("u", person("ana", 3)), table.message(None, {"code": "bo"}))
    assert await table.levels(tenant="copy") == {"ana": 3}


async def test_a_caller_confined_to_a_tenant_touches_no_other(table):
    table.use(tenant=None, tenant_from="firm")
    await table.apply(*(table.event("c", person("ana", 1, firm=firm), key={"id": firm}) for firm in ("acme", "globex")))
    events = [{"op": "u", "after": person("ana", 9, firm="globex")}, {"op": "t"}]
    foreign, _ = await table.apply(*(ChangeEvent(event, table.now(), "http") for event in events), tenant="acme")

    assert short_name(foreign.error, "code") == "forbidden"
    assert (await table.levels(), await table.levels(tenant="globex")) == ({}, {"ana": 1})


@pytest.mark.parametrize(
    ("more", "level"),
    [
        ({}, [1, 2]),
        ({"more.ttl": b"<https://example.org/people#ana> <https://example.org/people#level> 2 ."}, 1),
        ({"more.swrl": b"start: Employee(?e) -> level(?e, 2)"}, 1),
    ],
    ids=["the row", "the ontology", "a rule"],
)
async def test_a_second_value_is_refused_wherever_it_comes_from(table, more, level):
    files = team_with(**{"class": "Employee"}).files | {
        "people.ttl": ONTOLOGY.replace(b"owl:disjointWith :Employee", b"")
    }
    table.world.team = Team.from_files("people", files | more)
    refused, stored = await table.apply(table.event("c", person("ana", level)), table.event("c", person("bo", 2)))
    assert "inconsistent" in refused.error.message
    assert not stored.HasField("error")


@pytest.mark.parametrize(
    ("row", "sensitivity"),
    [
        ({"code": "ana@example.org", "notes": "none"}, "personal"),
        ({"code": "ana", "notes": "DE89 3704 0044 0532 0130 00"}, "personal"),
        ({"code": "ana", "notes": "none", "level": 4111111111111111}, "personal"),
        ({"code": "ana", "notes": "none", "desk": "+49 30 901820"}, "personal"),
        ({"code": "550e8400-e29b-41d4-a716-446655440000", "notes": "none", "level": 12345678}, "internal"),
    ],
)
async def test_a_rows_id_values_and_links_are_all_screened(table, row, sensitivity):
    table.use(facts={name: name for name in row if name != "code"})
    (receipt,) = await table.apply(table.event("c", row))
    assert short_name(await table.world.get(receipt.id), "sensitivity") == sensitivity
