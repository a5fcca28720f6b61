"""No reason tells a reader of a memory that they may not see."""

import pytest

from tests.pipeline.memory.world import fact
from veche_pipeline.access.screening import screen
from veche_pipeline.core.callers import Caller
from veche_pipeline.learning.adaptation import adapt
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.store.reasons import named, stored_reason, up_to_unseen
from veche_pipeline.teams.team import Team
from veche_schemas.v1.memory_pb2 import SENSITIVITY_INTERNAL


@pytest.mark.parametrize("id_", ["a", "a, b", "`", "a``b`", "x. It replaces y"])
def test_any_id_is_found_again_in_a_reason(id_):
    reason = "It corrects " + named("old") + ". It replaces " + named("z", id_) + "."
    assert [mention.id for mention in reason.mentions] == ["old", "z", id_]
    assert up_to_unseen(reason, {"old", id_, "z"}) == reason
    cut = up_to_unseen(reason, {"old", "z"})
    assert cut.text == "It corrects `old`. It replaces `z`, a memory that this key cannot see."
    assert [mention.id for mention in cut.mentions] == ["old", "z"]
    # The first release stored the same words without their mentions.
    assert stored_reason(reason.text, ()) == reason


async def test_no_field_of_a_change_names_the_hidden_memory_that_replaced_it(world):
    await world.add("old", "The depot opens at six.", key="hours")
    await world.add("hush", "The depot opens at nine.", key="hours", sensitivity="restricted")
    memory = await world.get("old")
    assert memory.standing.superseded_by == "hush"
    await screen(world.pool, Caller("acme", clearance=SENSITIVITY_INTERNAL), memories=[memory])
    assert "hush" not in str(memory)


async def test_a_change_of_rules_does_not_name_a_rival_above_the_clearance(world):
    await world.add("hush", "Ana is blocked.", facts=[fact("ana a Blocked")], sensitivity="restricted")
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    files = {**world.team.files, "shop.ttl": world.team.files["shop.ttl"] + b":Blocked owl:disjointWith :Vip ."}
    teams = TeamVersions(world.pool, world.team, pinned=False)
    await teams.activate(Team.from_files("shop", files))
    await adapt(world.memory.log, teams)

    memory = await world.get("vip")
    assert memory.standing.reason.endswith("it contradicts `hush`.")
    await screen(world.pool, Caller("acme", clearance=SENSITIVITY_INTERNAL), memories=[memory])
    assert memory.standing.reason.endswith("it contradicts a memory that this key cannot see.")
