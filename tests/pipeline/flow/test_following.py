"""A rule hands a case to a person, and the task that follows decides it once."""

import asyncio
from dataclasses import replace

import pytest

from tests.pipeline.flow.by_hand import accept, status, swept
from tests.support.office import edited, open_office, team_of
from tests.support.samples import question, task
from veche_consumers.cli.answering import in_order
from veche_consumers.cli.sandboxing import sandbox_of
from veche_pipeline.core.callers import Caller
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.ledger.tasks import Tasks
from veche_pipeline.teams.team import load_team
from veche_schemas.enums import short_name
from veche_schemas.v1.rules_pb2 import ORIGIN_HIDDEN
from veche_schemas.v1.task_command_pb2 import Cancel, TaskCommand


def link(subject, predicate, other):
    return {"subject": subject, "predicate": predicate, "object": other}


def value(subject, predicate, given):
    return {"subject": subject, "predicate": predicate, "value": given}


def claim(name, *amounts):
    facts = [link(name, "filedBy", "ines")]
    for n, amount in enumerate(amounts):
        line = f"{name}-{n}"
        facts += [link(name, "line", line), value(line, "amount", amount), value(line, "receipt", f"R-{line}")]
    return facts


def approval(name="c"):
    return [link(name, "approvedBy", "olek"), link("olek", "a", "Manager")]


def decided(result):
    return short_name(result, "status"), *(result.output[name] for name in ("decision", "total") if result.output)


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, load_team("expenses"), with_model=False) as office:
        office.held = await office.answer(task(id="c", user="ines", project="fair", facts=claim("c", 400, 300)))
        yield office


async def test_a_rule_escalates_with_its_reason_and_proof_on_every_route(office):
    asked = [
        await office.answer(question(route, route=route, facts=claim(route, 400, 300))) for route in ("single", "team")
    ]
    for result in (office.held, *asked):
        assert decided(result) == ("escalated", None, 700)
        assert "needs a manager's approval" in result.answer
        assert result.escalations[0].proof[-1].rule == "large"
        assert (await office.replay(result.task_id)).identical


@pytest.mark.parametrize(
    "facts",
    [approval(), approval("f"), claim("c", 400, 300) + approval(), claim("f", 400, 300) + approval("f")],
    ids=["only what is new", "under its own id", "everything", "everything under its own id"],
)
async def test_a_follower_decides_the_same_case_however_it_puts_it(office, facts):
    assert decided(await office.answer(task(id="f", follows="c", facts=facts))) == ("answered", "pay", 700)
    whole = (await office.trace("f")).brief.task
    assert (whole.user, whole.project, len(whole.facts)) == ("ines", "fair", 9)
    assert (await office.replay("f")).identical


async def test_a_chain_corrects_a_value_and_keeps_the_subject(office):
    name = Caller("acme", user="ana").own_id("k")
    await office.answer(task(id=name, user="ana", facts=claim("k", 900), ask=["total(k, ?t)"]))
    lowered = await office.answer(task(id="k2", follows=name, facts=[value("k-0", "amount", "800")]))
    assert decided(lowered) == ("escalated", None, 800)
    paid = await office.answer(task(id="k3", follows="k2", facts=approval("k")))
    assert decided(paid) == ("answered", "pay", 800)
    assert paid.conclusions[0].answers[0].bindings["t"] == "800"


async def test_only_an_open_case_of_the_same_tenant_and_scope_is_followed(office):
    await office.answer(task(id="small", facts=claim("small", 5)))
    await accept(office.runtime, question("running"))
    refused = [{"follows": name} for name in ("small", "running", "nobody")]
    refused += [{"follows": "c"} | other for other in ({"tenant": "rival"}, {"user": "ben"}, {"project": "expo"})]
    for fields in refused:
        assert decided(await office.answer(task(id="f", facts=approval(), **fields))) == ("invalid",)
    paid = await office.answer(task(id="f", follows="c", facts=approval()))
    assert await office.answer(task(id="f", follows="c", facts=approval())) == paid
    assert "f already follows" in (await office.answer(task(id="g", follows="c", facts=approval()))).error.message


async def test_of_followers_that_race_on_different_workers_one_is_stored(office):
    runtime = office.runtime
    acceptors = [replace(runtime.acceptor, tasks=Tasks(runtime.pool)) for _ in range(8)]
    followers = [task(id=f"f{n}", follows="c", facts=approval()) for n in range(8)]
    racing = (each.accept(Arrival(sent, runtime.clock())) for each, sent in zip(acceptors, followers, strict=True))
    assert sorted(map(status, await asyncio.gather(*racing))) == ["answered"] + ["invalid"] * 7
    assert await runtime.pool.fetchval("SELECT count(*) FROM tasks WHERE follows = 'c'") == 1


async def test_a_failed_or_cancelled_follower_reopens_the_case(office):
    clash = [value("c-0", "amount", 1), value("c-0", "amount", 2)]
    assert decided(await office.answer(task(id="f", follows="c", facts=clash))) == ("failed",)
    assert "It followed c" in (await office.answer(task(id="g", follows="f"))).error.message
    assert (await accept(office.runtime, question("g", follows="c", facts=approval()))).result is None
    assert decided(await office.answer(task(id="h", follows="c", facts=approval()))) == ("invalid",)
    await office.runtime.commands.execute(TaskCommand(tenant="acme", task_id="g", cancel=Cancel()))
    assert decided(await office.answer(task(id="h", follows="c", facts=approval()))) == ("answered", "pay", 700)


async def test_an_open_escalation_outlives_retention_and_a_decided_one_goes_with_its_follower(office):
    async def left():
        await swept(office.runtime)
        return sorted(row["id"] for row in await office.runtime.pool.fetch("SELECT id FROM tasks"))

    await office.answer(task(id="small", facts=claim("small", 5)))
    office.clock.advance(days=4000)
    assert await left() == ["c"]
    await office.answer(task(id="f", follows="c", facts=approval()))
    assert await left() == ["c", "f"]
    office.clock.advance(days=4000)
    assert await left() == []


async def test_an_open_escalation_keeps_no_memory_command_past_retention(office):
    office.clock.advance(days=1)
    await office.remember("later", "The depot opens at six.")
    office.clock.advance(days=4000)
    await office.runtime.sweeper.prune()
    assert await office.runtime.tasks.find("acme", "c")
    assert await office.runtime.pool.fetchval("SELECT count(*) FROM memory_commands") == 0


async def test_erasing_the_user_or_a_memory_that_the_case_read_reaches_its_followers(office):
    await office.remember("cost", "The taxi cost 600.", facts=[value("k-0", "amount", 600)])
    await office.answer(task(id="k", facts=[fact for fact in claim("k", 0) if fact["predicate"] != "amount"]))
    await office.command(retract={"id": "cost"})
    await office.answer(task(id="k2", follows="k", facts=[value("k-0", "amount", 60)]))
    await office.answer(task(id="f", follows="c", facts=approval()))
    for name, target in [("k2", {"memory_id": "cost"}), ("f", {"user": "ines"})]:
        assert decided((await office.trace(name)).result)[:2] == ("answered", "pay")
        await office.command(erase=target)
        assert decided((await office.trace(name)).result) == ("erased",)


async def test_an_escalation_that_memory_holds_about_another_claim_stops_nothing(office):
    await office.remember("old", "An old claim.", facts=claim("old", 9000))
    mentions_it = [*claim("new", 5), link("new", "approvedBy", "old")]
    assert decided(await office.answer(task(id="new", facts=mentions_it))) == ("answered", "pay", 5)


async def test_no_default_stands_in_while_a_person_decides(dsn, tmp_path):
    team = edited(load_team("expenses"), "team.yaml", "[reject, pay]", "[reject, pay]\n    default: pay")
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        assert decided(await office.answer(task(id="c", facts=claim("c", 700)))) == ("escalated", None, 700)


KEYS = b"""@prefix : <urn:db#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    :Signed a owl:Class . :Audited a owl:Class .
    :old a owl:DatatypeProperty . :new a owl:DatatypeProperty . :spare a owl:DatatypeProperty ."""
ROTATION = b"""old(?d, ?u) ^ not Signed(?d) -> escalate(?d, "sign it")
    old(?d, ?u) ^ new(?d, ?u) -> violation(?d, "unchanged")
    Audited(?d) ^ old(?d, ?u) ^ swrlb:stringLength(?n, ?u) ^ ?n < 40 -> violation(?d, "short")"""


def address(predicate, password):
    return value("db", predicate, f"postgres://app:{password}@db.example/shop")


@pytest.mark.parametrize(
    ("brought", "violations"),
    [
        ([], []),
        ([address("spare", "fig42")], []),
        ([address("new", "plum7")], None),
        ([address("new", "fig42")], None),
        ([link("db", "a", "Audited")], None),
        ([address("old", "plum7"), address("new", "plum7")], ["unchanged"]),
        ([address("old", "plum7"), address("new", "fig42")], []),
    ],
)
async def test_a_follower_is_refused_if_the_verdict_needs_an_earlier_secret(dsn, tmp_path, brought, violations):
    team = team_of(**{"db.ttl": KEYS, "db.swrl": ROTATION})
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        await office.answer(task(id="a", facts=[address("old", "plum7")], ask=["old(db, ?u)"]))
        result = await office.answer(task(id="b", follows="a", facts=[*brought, link("db", "a", "Signed")]))
        assert "plum7" not in str(result)
        if violations is None:
            assert (decided(result), result.error.field) == (("invalid",), "follows")
            assert "held a secret" in result.error.message
        else:
            assert (decided(result), [each.reason for each in result.violations]) == (("answered",), violations)


async def test_a_sandbox_follows_its_own_escalations_once(office):
    sandbox, team = sandbox_of(office.runtime), load_team("expenses")
    sent = [task(id="k", facts=claim("k", 900)), task(id="small", facts=claim("small", 9))]
    sent += [task(id=name, follows=case, facts=approval(case)) for name, case in ("fk", "gk", "hc", ("i", "small"))]
    results = [decided(await sandbox.answer(each, team, at=office.clock())) for each in sent]
    assert results[2:] == [("answered", "pay", 900), ("invalid",), ("answered", "pay", 700), ("invalid",)]


async def test_feedback_reaches_the_memories_behind_the_output(office):
    await office.remember("boss", "Olek is a manager.", facts=approval()[1:])
    await office.answer(task(id="f", follows="c", facts=approval()[:1]))
    before = (await office.memory("boss")).standing.confidence
    await office.judge("f", False)
    assert (await office.memory("boss")).standing.confidence < before


async def test_a_follower_in_a_file_waits_for_its_case(office):
    entries = enumerate([task(id="k", facts=claim("k", 900)), task(id="f", follows="k", facts=approval("k"))])
    results = [decided(result) async for _, result in in_order(entries, office.answer, at_once=8)]
    assert results == [("escalated", None, 900), ("answered", "pay", 900)]


async def test_a_fact_above_the_clearance_escalates_all_the_same_and_is_masked(office):
    await office.remember("cost", "A private bill.", sensitivity="restricted", facts=[value("k-0", "amount", 7341)])
    result = await office.answer(task(id="k", facts=[fact for fact in claim("k", 0) if fact["predicate"] != "amount"]))
    assert decided(result)[:2] == ("escalated", None)
    assert ORIGIN_HIDDEN in [step.origin for step in result.escalations[0].proof]
    assert result.output["total"] == 7341
    result.ClearField("output")
    assert "7341" not in str(result)


async def test_a_follower_may_state_the_facts_that_no_model_could_read(dsn, tmp_path):
    duty = "agents: {reader: {duty: 'What do the bills say?', output: {facts: [amount]}}}\noutput:"
    team = edited(load_team("expenses"), "team.yaml", "\noutput:", f"\n{duty}")
    unread = [fact for fact in claim("c", 0) if fact["predicate"] != "amount"]
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        assert decided(await office.answer(task(id="c", facts=unread))) == ("escalated",)
        assert decided(await office.answer(task(id="f", follows="c"))) == ("escalated",)
        read = task(id="g", follows="f", facts=[value("c-0", "amount", 30)])
        assert decided(await office.answer(read)) == ("answered", "pay", 30)
