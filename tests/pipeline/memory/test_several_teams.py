"""Teams share a tenant's memory, and a triple belongs to those that have its IRI."""

import gc
import weakref

import pytest

from tests.support.office import open_office
from tests.support.two_teams import case, small_team, value
from veche_pipeline.ledger import team_versions
from veche_schemas.enums import short_name
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.memory_pb2 import Memory


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, small_team("refunds"), with_model=False) as office:
        await office.runtime.teams.activate(small_team("travel", "travel"))
        yield office


async def known(office, team, ask):
    result = await office.answer(case(f"ask-{office.clock().timestamp()}-{team}", team=team, ask=[ask]))
    office.clock.advance(seconds=1)
    assert short_name(result, "status") == "answered", result.error
    return sorted(answer.bindings["x"] for answer in result.conclusions[0].answers), [*result.caveats]


async def status_of(office, id):
    return short_name(await office.memory(id), "status")


async def test_each_team_reads_its_own_amount_and_both_read_a_shared_property(office):
    await office.remember("m1", "Refund r1", facts=[value("r1", "amount", 20), value("ana", "grade", 3)])
    await office.remember("m2", "Trip r1", team="travel", facts=[value("r1", "amount", 900)])

    assert await known(office, "", "amount(r1, ?x)") == (["20"], [])
    assert await known(office, "travel", "amount(r1, ?x)") == (["900"], [])
    assert await known(office, "travel", "grade(ana, ?x)") == (["3"], [])


async def test_the_same_words_and_short_names_for_another_team_are_no_duplicate(office):
    for team in ("", "travel"):
        await office.remember(f"m-{team}", "It came to 20.", team=team, facts=[value("r1", "amount", 20)])
    assert await known(office, "travel", "amount(r1, ?x)") == (["20"], [])


async def test_a_memory_without_iris_is_in_the_words_of_the_default_team(office):
    await office.remember("old", "From the release", facts=[value("r1", "amount", 20), value("ana", "grade", 3)])
    memory = await office.memory("old")
    memory.ClearField("iris")
    await office.runtime.pool.execute("UPDATE memories SET body = $1 WHERE id = 'old'", memory.SerializeToString())

    assert await known(office, "", "amount(r1, ?x)") == (["20"], [])
    assert await known(office, "travel", "amount(r1, ?x)") == ([], [])
    assert await known(office, "travel", "grade(ana, ?x)") == (["3"], [])


async def test_a_team_that_moves_its_namespace_is_told_of_its_triples_until_it_names_the_old_one(office):
    await office.remember("m1", "Refund r1", facts=[value("r1", "amount", 20)])
    await office.runtime.teams.activate(small_team("returns"))
    result = await office.answer(case("t1", ask=["amount(r1, ?x)"]))
    assert "memory m1 has a fact that the rules cannot use" in result.error.message
    assert "https://example.org/refunds#amount" in result.error.message

    moved = small_team("returns", config="memory: {former_namespaces: ['https://example.org/refunds#']}")
    await office.runtime.teams.activate(moved)
    assert await known(office, "", "amount(r1, ?x)") == (["20"], [])


async def test_a_write_for_a_lenient_team_waits_if_a_team_that_reads_it_says_so(office):
    await office.runtime.teams.activate(small_team("travel", "travel", config="memory: {critical: [grade, amount]}"))
    await office.remember("shared", "Ana was promoted", facts=[value("ana", "grade", 9)])
    await office.remember("own", "Refund r1", facts=[value("r1", "amount", 20)])
    assert (await status_of(office, "shared"), await status_of(office, "own")) == ("pending", "active")


async def test_a_write_keeps_the_facts_of_every_team_that_reads_it_consistent(office):
    await office.runtime.teams.activate(small_team("travel", "travel", one_grade=True))
    for grade in (3, 4):
        await office.remember(f"g{grade}", f"Grade {grade}", facts=[value("ana", "grade", grade)])
    assert await known(office, "travel", "grade(ana, ?x)") == (["4"], [])


async def test_replacing_a_shared_triple_leaves_those_that_only_another_team_reads(office):
    await office.runtime.teams.activate(small_team("travel", "travel", one_grade=True))
    await office.remember("both", "Ana", facts=[value("ana", "grade", 3), value("ana", "amount", 20)])
    await office.remember("later", "Ana was promoted", team="travel", facts=[value("ana", "grade", 4)])
    assert await known(office, "", "amount(ana, ?x)") == (["20"], [])
    assert await known(office, "", "grade(ana, ?x)") == (["4"], [])


async def test_a_correction_stays_in_the_words_of_the_team_that_it_was_written_for(office):
    await office.command(team="travel", add={"memories": [
        {"id": "m", "kind": "fact", "source": "operator", "text": "Trip", "facts": [value("r1", "amount", 900)]}
    ]})  # fmt: skip
    await office.command(correct={"id": "m", "replacement": {"text": "Trip!", "facts": [value("r1", "amount", 90)]}})
    assert await known(office, "travel", "amount(r1, ?x)") == (["90"], [])
    assert await known(office, "", "amount(r1, ?x)") == ([], [])


async def test_a_command_for_an_unknown_team_is_answered_with_the_teams_that_exist(office):
    command = MemoryCommand(id="c", tenant="acme", team="travle", add={"memories": [Memory(text="x")]})
    team = await office.runtime.teams.current()
    event = await office.runtime.memory.commands.execute(command, team=team, sent_at=office.clock())
    assert event.error.field == "team"
    assert "default, travel" in event.error.message


async def test_what_one_team_remembers_reaches_the_teams_that_share_its_words(office):
    rule = "remember: ['amount(?task, ?a) -> grade(?task, ?a) ^ amount(total, ?a)']"
    await office.runtime.teams.activate(small_team("travel", "travel", config=rule))
    assert short_name(await office.answer(case("t1", 7, team="travel")), "status") == "answered"
    assert await known(office, "", "grade(t1, ?x)") == (["7"], [])
    assert await known(office, "", "amount(total, ?x)") == ([], [])
    assert await known(office, "travel", "amount(total, ?x)") == (["7"], [])


async def test_each_teams_retention_applies_to_its_own_memories(office):
    await office.runtime.teams.activate(small_team("travel", "travel", config="memory: {retention_days: {fact: 1}}"))
    for team in ("", "travel"):
        await office.remember(f"m{team}", f"A note for {team}", team=team)
        await office.command(retract={"id": f"m{team}"})
    office.clock.advance(days=2)
    await office.runtime.memory.maintenance.keep_up(await office.runtime.teams.current())
    assert [row["id"] for row in await office.runtime.pool.fetch("SELECT id FROM memories WHERE id > ''")] == ["m"]


async def test_old_versions_are_let_go_with_their_standing_facts(office, monkeypatch):
    await office.remember("m1", "Refund r1", facts=[value("r1", "amount", 20)])
    teams, closures = office.runtime.teams, []
    for limit in range(5):
        await teams.activate(small_team("refunds", limit=limit) if limit else small_team("refunds"))
        await known(office, "", "amount(r1, ?x)")
        (scope_facts,) = (await office.runtime.memory.reader.snapshot(case("t"))).standing_facts.values()
        closures.append(weakref.ref(scope_facts.closed(await teams.current())))

    async def kept():
        await office.runtime.memory.maintenance.run(await teams.current(), audit=False)
        gc.collect()
        return [closure() is not None for closure in closures]

    monkeypatch.setattr(team_versions, "NOTICE_SECONDS", 0)
    assert await kept() == [False, False, False, True, True]
    monkeypatch.setattr(team_versions, "_IDLE_SECONDS", 0)
    assert await kept() == [False, False, False, False, True]
