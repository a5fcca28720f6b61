"""What decisions leave is memory like any other: under the write policy, private to its user, and erasable."""

from contextlib import AsyncExitStack

import pytest

from tests.support.claims import OUTPUT, QUESTION, REMEMBER, claim, claims_team, verdict
from tests.support.office import open_office
from tests.support.samples import task
from veche_ontology.proofs.display import as_tree
from veche_pipeline.core.callers import Caller
from veche_schemas.errors import CannotStart
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import STATUS_ERASED, STATUS_FAILED, STATUS_INVALID

BUDGET = [{"subject": "sales", "predicate": "budget", "value": 100}]
KEY = "sk-proj-" + "Zq8Lw2Xv7Rt4Yp1Nm6Kd3Hs9Bf5Gc0Ja" * 2


@pytest.fixture
async def office_with(dsn, tmp_path):
    async with AsyncExitStack() as stack:

        async def open_(config="", rules=""):
            team = claims_team(OUTPUT + REMEMBER + config, rules)
            return await stack.enter_async_context(open_office(dsn, tmp_path, team, with_model=False))

        yield open_


async def left(office):
    rows = await office.runtime.pool.fetch("SELECT body FROM memories WHERE standing AND task_id IS NOT NULL")
    return [Memory.FromString(body) for (body,) in rows]


async def tasks_remembered(office):
    return {memory.task_id for memory in await left(office)}


async def pass_retention(office):
    office.clock.advance(days=400)
    await office.runtime.sweeper.prune()
    assert not await office.runtime.pool.fetchval("SELECT count(*) FROM tasks")


async def test_a_proof_names_the_memory_and_its_task(office_with):
    office = await office_with()
    await office.answer(claim("first", "I-1"))
    (memory,) = await left(office)
    proof = (await office.answer(claim("second", "I-1"))).output_proofs["verdict"].answers[0].proof
    assert f'settled(first, "I-1")  [memory {memory.id}, left by the task first]' in as_tree(proof)
    assert not await office.runtime.pool.fetchval("SELECT count(vector) FROM memories")


async def test_values_come_back_exactly(office_with):
    office = await office_with("  - due(?task, ?d) -> wasDue(?task, ?d)\n")
    await office.answer(claim("c", "007", centre="sales", cost="12345678901234567.89", due="2031-02-03"))
    asked = await office.answer(task(ask=["settled(c, ?i) ^ charged(c, ?a) ^ wasDue(c, ?d)"]))
    assert asked.conclusions[0].answers[0].bindings == {"i": "007", "a": "12345678901234567.89", "d": "2031-02-03"}


async def test_another_user_is_refused_and_learns_nothing(office_with):
    office = await office_with("memory: {clearance: restricted}\n")
    await office.answer(claim("anas-trip", "I-1", user="ana"))
    prying = claim("b", "I-1", user="ben", ask=["settled(?c, ?i)"], **QUESTION)
    prying.facts.add(subject="anas-trip", predicate="a", object="Claim")
    for sent in (claim("a", "I-1", user="ben", ask=["settled(?c, ?i)"]), prying):
        result = await office.answer(sent)
        assert verdict(result) == "refuse"
        assert "settled(anas" not in str(result)
        assert "remembered-" not in str(result)
    assert "settled(anas-trip" in str(await office.answer(claim("own", "I-1", user="ana")))


async def test_two_users_who_choose_one_id_make_two_claims(office_with):
    office = await office_with()
    await office.remember("budget", "Sales may spend 100.", facts=BUDGET)
    verdicts = []
    for user in ("ana", "ben", "cy"):
        sent = claim("trip", centre="sales", cost=40, user=user)
        sent.id = Caller("acme", user=user).own_id(sent.id)
        verdicts.append(verdict(await office.answer(sent)))
    assert verdicts == ["pay", "pay", "refuse"]


async def test_facts_outlive_their_task_and_the_memories_that_it_used(office_with):
    office = await office_with('  - centre(?task, ?k) ^ budget(?k, ?most) -> settled(?task, "budgeted")\n')
    await office.remember("budget", "Sales may spend 100.", key="budget", facts=BUDGET)
    await office.answer(claim("first", "I-1", centre="sales", cost=1))
    await office.remember("raised", "Sales may spend 200.", key="budget", facts=[BUDGET[0] | {"value": 200}])
    await pass_retention(office)
    assert verdict(await office.answer(claim("second", "I-1"))) == "refuse"


@pytest.mark.parametrize("task_is_gone", [False, True])
@pytest.mark.parametrize("target", [{"user": "ana"}, {"memory_id": "budget"}])
async def test_erasure_reaches_them(office_with, target, task_is_gone):
    office = await office_with('  - centre(?task, ?k) ^ budget(?k, ?most) -> settled(?task, "budgeted")\n')
    await office.remember("budget", "Sales may spend 100.", facts=BUDGET)
    await office.answer(claim("first", "I-forgetme", centre="sales", cost=1, user="ana"))
    await office.answer(claim("other", "I-2", user="ben"))
    if task_is_gone:
        await pass_retention(office)
    await office.answer(claim("second", "I-forgetme", user="ben"))
    await office.command(erase=target)
    assert await tasks_remembered(office) == {"other"}
    assert (await office.trace("second")).result.status == STATUS_ERASED
    assert b"forgetme".hex() not in str(await office.everything_stored())
    assert verdict(await office.answer(claim("third", "I-forgetme"))) == "pay"


async def test_erasing_one_claimant_keeps_what_later_ones_were_paid(office_with):
    paid_within = 'verdict(?task, "pay") ^ centre(?task, ?k) ^ sum(?a : charged(?x, ?a)) < 100 -> Seen(?task)'
    office = await office_with(f"  - '{paid_within}'\n")
    for user in ("ana", "ben"):
        await office.answer(claim(f"of-{user}", user, centre="sales", cost=1, user=user))
    await office.command(erase={"user": "ana"})
    assert (await office.trace("of-ben")).result.status == STATUS_ERASED
    assert await tasks_remembered(office) == {"of-ben"}


async def test_a_value_from_another_memory_keeps_its_secrecy_and_goes_with_it(office_with):
    office = await office_with("  - centre(?task, ?k) ^ budget(?k, ?most) -> charged(?task, ?most)\n")
    await office.remember("budget", "Sales may spend 100.", facts=BUDGET, sensitivity="restricted")
    await office.answer(claim("c", centre="sales"))
    assert await tasks_remembered(office) == {"c"}
    assert not (await office.answer(task(ask=["charged(c, ?a)"]))).conclusions[0].answers


@pytest.mark.parametrize("route", [{}, QUESTION])
async def test_a_decision_that_cannot_be_remembered_does_not_stand(office_with, route):
    office = await office_with("memory: {critical: [yacht]}\n")
    await office.command(consent={"user": "ana", "remember": False})
    for sent, cause in (
        (claim("held", "yacht", centre="sales", cost=1, **route), "critical subjects"),
        (claim("unwanted", "I-1", user="ana", **route), "opted out"),
        (claim("marked", "[secret:token]", **route), "holds a secret"),
    ):
        result = await office.answer(sent)
        assert (result.status, verdict(result), result.error.field) == (STATUS_FAILED, None, "remember")
        assert cause in result.error.message
        assert "write policy" in (await office.replay(sent.id)).obstacle
    assert await left(office) == []


async def test_a_decision_does_not_overrule_an_operator(office_with):
    office = await office_with("  - centre(?task, ?k) -> latestClaim(?k, ?task)\n")
    await office.remember("fixed", "It is x.", facts=[{"subject": "sales", "predicate": "latestClaim", "object": "x"}])
    result = await office.answer(claim("c", "I-1", centre="sales"))
    assert (result.status, "the memory fixed" in result.error.message, await left(office)) == (STATUS_FAILED, True, [])


async def test_a_decision_replaces_one_triple_of_a_tool_s_record_and_leaves_the_rest(office_with):
    office = await office_with("  - centre(?task, ?k) -> latestClaim(?k, ?task)\n")
    facts = [
        {"subject": "sales", "predicate": "latestClaim", "object": "x"},
        {"subject": "sales", "predicate": "budget", "value": 70},
    ]
    await office.remember("row", "Sales.", facts=facts, source="tool", source_ref="erp/1", observed_at="2020-01-01")
    await office.answer(claim("c", "I-1", centre="sales"))
    asked = await office.answer(claim("d", ask=["latestClaim(sales, ?c) ^ budget(sales, ?b)"]))
    assert [dict(each.bindings) for each in asked.conclusions[0].answers] == [{"c": "c", "b": "70"}]


async def test_nothing_made_from_a_secret_is_remembered(office_with):
    office = await office_with("  - invoice(?task, ?i) ^ swrlb:upperCase(?loud, ?i) -> settled(?task, ?loud)\n")
    result = await office.answer(claim("c", KEY))
    assert (result.status, result.error.field, await left(office)) == (STATUS_INVALID, "facts[1].value", [])


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("invoice(?task, ?i)", "needs ->"),
        ("invoice(?task, ?i) -> setled(?task, ?i)", "did you mean settled"),
        ("invoice(?task, ?i) -> settled(?task, ?other)", r"\?other"),
        ("invoice(?c, ?i) -> settled(?c, ?i)", r"must be about \?task"),
        ("invoice(?task, ?i) -> not Seen(?task)", "without `not`"),
        ("invoice(?task, ?i) -> escalate(?task, ?i)", "escalate cannot be remembered"),
        ("Claim(?task) -> Seen(?task)\nmemory: {tighten: {tool: {fact: pending}}}", "memory.tighten"),
        ("Claim(?task) -> Seen(?task)\nmemory: {critical: [seen]}", "memory.critical"),
    ],
)
def test_a_bad_rule_is_named_with_its_cause(rule, cause):
    with pytest.raises(CannotStart, match=rf"team.yaml:2.*remember.*{cause}"):
        claims_team(f"remember:\n  - {rule}\n")
