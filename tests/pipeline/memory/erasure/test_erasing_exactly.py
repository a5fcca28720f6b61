"""Erasing a memory erases the tasks that used it, and no others, among random memories, tasks and erasures."""

import random

import pytest

from tests.pipeline.memory.world import dump, fact
from tests.support.office import open_office
from tests.support.samples import task
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.enums import short_name

USERS, CUSTOMERS = ("", "ana", "bo"), ("c0", "c1", "c2", "c3")
NOTES = {"lift": "The lift is serviced by", "parking": "Parking permits are issued by", "soup": "Soup is cooked by"}


def mark(id_):
    """A word that only this memory holds."""
    return f"Zq{id_}x"


async def fill(office, chance):
    """Returns each memory's user. `vip-c0` is what makes c0 a VIP, and `old-c0` is another ticket of theirs."""
    contents = {topic: (start, []) for topic, start in NOTES.items()}
    for customer in CUSTOMERS:
        contents[f"vip-{customer}"] = "Contract", [fact(f"{customer} a VipCustomer")]
        contents[f"old-{customer}"] = "Archive", [fact(f"earlier-{customer} raisedBy {customer}")]
    owners = {id_: chance.choice(USERS) if chance.random() < 0.3 else "" for id_ in contents}
    for id_, (start, facts) in contents.items():
        sensitivity = chance.choice(("internal", "restricted")) if facts else "internal"
        await office.remember(id_, f"{start} {mark(id_)}.", facts=facts, user=owners[id_], sensitivity=sensitivity)
    return owners


async def run_one(office, chance, id_, owners):
    """The task, and the memories that it used: for the rules by how it is built, and for a question its context."""
    user = chance.choice(USERS)
    if chance.random() < 0.6:
        customer = chance.choice(CUSTOMERS)
        facts = [fact(f"{id_} a Outage"), fact(f"{id_} raisedBy {customer}")]
        sent = task(id=id_, user=user, facts=facts, ask=[f"Outage({id_})"])
        is_vip = owners[f"vip-{customer}"] in ("", user)
        assert (await office.answer(sent)).output["priority"] == ("highest" if is_vip else "high")
        return sent, {f"vip-{customer}"} if is_vip else set()
    sent = task(id=id_, user=user, question=f"{chance.choice([*NOTES.values()])} whom?")
    await office.answer(sent)
    return sent, {memory.id for memory in (await office.trace(id_)).brief.memories}


@pytest.mark.parametrize("seed", range(3))
async def test_erasing_a_memory_erases_exactly_the_tasks_that_used_it(dsn, tmp_path, seed):
    chance = random.Random(seed)
    async with open_office(dsn, tmp_path, load_team(BUNDLED / "support"), with_model=False) as office:
        owners = await fill(office, chance)
        tasks = [await run_one(office, chance, f"t{n}", owners) for n in range(16)]
        erased = set()
        for id_ in chance.sample(sorted(owners), 7):
            users = {sent.id for sent, used in tasks if id_ in used}
            assert (await office.command(erase={"memory_id": id_})).erasure.tasks == len(users - erased), id_
            erased |= users
            statuses = {sent.id: short_name(await office.answer(sent), "status") for sent, _ in tasks}
            assert {name for name, status in statuses.items() if status == "erased"} == erased
            assert mark(id_).encode() not in await dump(office.runtime.pool)
    assert 0 < len(erased) < len(tasks)
