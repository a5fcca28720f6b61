"""Shared policies stay usable with their contact details masked, and no correction makes a memory less sensitive."""

import pytest

from tests.pipeline.memory.world import team_with
from tests.support.office import open_office, team_of
from tests.support.samples import task
from veche_schemas.enums import short_name

POLICY = "Lost badges are replaced within two days. Write to desk@firm.example or ring +44 20 7946 0958."
QUESTION = "How soon are lost badges replaced?"


async def read(world, question=QUESTION, **scope):
    return (await world.memory.reader.select(task(question=question, **scope), team=world.team)).memories


@pytest.mark.parametrize("kind", ["fact", "procedure", "constraint"])
async def test_an_operator_s_policy_is_read_with_its_details_masked_in_every_field(world, kind):
    mailbox = "desk@firm.example"
    receipt = await world.receipt("a", POLICY, kind=kind, key=mailbox, tags=[mailbox], source_ref=f"mailto:{mailbox}")
    (memory,) = await read(world)
    assert "masked" in receipt.reason
    assert memory.text == "Lost badges are replaced within two days. Write to [personal] or ring [personal]."
    assert "firm.example" not in str(memory)
    world.team = team_with(clearance="personal")
    assert [memory.text for memory in await read(world)] == [POLICY]


async def test_an_operator_can_declare_the_details_public(world):
    await world.add("a", POLICY, sensitivity="public")
    assert [memory.text for memory in await read(world)] == [POLICY]


@pytest.mark.parametrize(
    "fields",
    [
        {"sensitivity": "personal"},
        {"user": "ana", "sensitivity": "public"},
        {"user": "ana", "source": "user"},
        {"source": "tool", "source_ref": "crm/1", "sensitivity": "public"},
    ],
)
async def test_any_other_memory_with_contact_details_stays_out(world, fields):
    await world.add("a", POLICY, **fields)
    assert await world.left_out(QUESTION, user="ana") == {"a": "sensitivity"}


async def test_neither_the_model_nor_the_result_gets_the_details(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of()) as office:
        await office.remember("a", POLICY)
        result = await office.answer(task(question=QUESTION))
        assert "two days" in result.answer
        assert "two days" in str(office.model.calls)
        assert "firm.example" not in f"{result}{office.model.calls}{await office.trace('t1')}"


async def test_an_agent_with_less_clearance_than_its_team_reads_the_policy_masked(dsn, tmp_path):
    team = team_of("memory: {clearance: personal}\nagents: {clerk: {reads: {clearance: internal}}}")
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        await office.remember("a", "Lost badges are replaced within two days by desk@firm.example staff.")
        result = await office.answer(task(question=QUESTION))
        assert "two days by [personal]" in result.answer
        assert "firm.example" not in str(result.claims)


@pytest.mark.parametrize("owner", [{"user": "ana", "source": "user"}, {}])
async def test_a_correction_in_words_that_no_pattern_finds_stays_personal_and_unread(world, owner):
    await world.add("a", "Ana lives at 7 Mill Lane.", **owner)
    await world.do(correct={"id": "a", "replacement": {"id": "b", "text": "Ana lives over the bakery by the mill."}})
    assert short_name(await world.get("b"), "sensitivity") == "personal"
    assert not await read(world, "Where does Ana live?", user="ana")


@pytest.mark.parametrize("text", [POLICY.replace("two", "three"), "Lost badges are replaced within a week."])
async def test_a_corrected_policy_stays_usable(world, text):
    await world.add("a", POLICY)
    await world.do(correct={"id": "a", "replacement": {"id": "b", "text": text}})
    (memory,) = await read(world)
    assert (memory.id, "firm.example" in memory.text) == ("b", False)
    assert short_name(await world.get("b"), "sensitivity") == "personal"
