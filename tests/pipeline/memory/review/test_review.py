from tests.pipeline.memory.world import fact, record, team_with
from veche_schemas.enums import short_name

WEB = {"source": "web", "source_ref": "https://example.org/page"}


async def queue(world):
    return [memory.id for memory in await world.memory.history.to_review("acme")]


async def audit(world):
    await world.memory.auditor.run(world.team, limit=100)


async def test_a_pending_memory_enters_contexts_once_approved_and_the_log_says_who_and_why(world):
    await world.add("a", "The depot opens at six.", **WEB)
    assert (await queue(world), await world.left_out("When does the depot open?")) == (["a"], {"a": "pending"})
    await world.do(approve={"id": "a"}, note="Rang them. The password is Tr0ub4dor.")
    assert (await queue(world), await world.selected("When does the depot open?")) == ([], ["a"])
    decision = (await world.memory.history.changes("acme", "a"))[-1]
    assert (decision.actor, decision.note) == ("olga", "Rang them. The password is [secret:password].")


async def test_a_decision_needs_an_actor_and_a_memory_of_the_same_tenant(world):
    await world.add("a", "The depot opens at six.", **WEB)
    assert (await world.do(approve={"id": "a"}, actor="")).error.field == "actor"
    assert (await world.do(approve={"id": "a"}, tenant="other")).error.field == "id"
    assert await world.status("a") == "pending"


async def test_marking_a_memory_wrong_retracts_what_was_derived_from_it(world):
    await world.add_all(
        [record("a", "One."), record("b", "Two.", derived_from=["a"]), record("c", "Three.", derived_from=["b"])]
    )
    event = await world.do(retract={"id": "a"})
    assert {receipt.id: short_name(receipt, "status") for receipt in event.receipts} == dict.fromkeys(
        "abc", "retracted"
    )


async def test_a_writer_who_is_often_wrong_goes_through_review(world):
    for n in range(8):
        await world.add(f"m{n}", f"Claim {n}.", source="user", user="ana")
        await world.do(retract={"id": f"m{n}"})
    assert await world.add("ana", "Another claim.", source="user", user="ana") == "pending"
    assert await world.add("bo", "Another claim.", source="user", user="bo") == "active"


async def test_a_correction_replaces_the_text_and_keeps_the_scope(world):
    await world.add("a", "Ana lives in Rome.", source="user", user="ana")
    await world.do(correct={"id": "a", "replacement": {"id": "b", "text": "Ana lives in Oslo.", "user": "bo"}})
    assert await world.selected("Where does Ana live?", user="ana") == ["b"]
    assert await world.selected("Where does Ana live?", user="bo") == []


async def test_a_correction_that_is_refused_changes_nothing(world):
    await world.add("a", "Ana is a VIP.", facts=[fact("ana a Vip")])
    for replacement in ({"text": "No triples."}, {"text": "password=Tr0ub4dor", "facts": [fact("ana a Vip")]}):
        assert (await world.do(correct={"id": "a", "replacement": replacement})).HasField("error")
    assert await world.memory.history.head("acme") == 1


async def test_feedback_counts_once_for_each_id_and_sends_a_memory_to_review_in_the_end(world):
    await world.add("a", "The depot opens at six.")
    for _ in range(3):
        await world.do(id="f", feedback={"ids": ["a", "gone"], "helpful": False})
    assert round((await world.get("a")).standing.confidence, 3) == 0.8
    await world.do(feedback={"ids": ["a"], "helpful": True})
    assert round((await world.get("a")).standing.confidence, 3) == 0.84
    for _ in range(5):
        await world.do(feedback={"ids": ["a"], "helpful": False})
    assert await world.status("a") == "pending"


async def test_the_auditor_approves_what_independent_evidence_bears_out(real):
    await real.add("known", "The Lisbon depot opens at six in the morning and closes at noon.")
    await real.add("true", "The Lisbon depot closes at noon.", **WEB)
    await real.add("false", "The Lisbon depot closes at midnight.", **WEB)
    await real.add("alone", "The Porto office has a new roof.", **WEB)
    await audit(real)
    assert (await real.get("true")).standing.actor == "auditor"
    assert await queue(real) == ["alone", "false"]
    await real.do(retract={"id": "known"})
    assert await real.status("true") == "retracted"


async def test_the_auditor_leaves_instructions_and_critical_subjects_to_a_person(real):
    await real.add("known", "Refunds are paid within ten days and need a receipt.")
    real.team = team_with(critical=["receipt"])
    await real.add("critical", "Refunds need a receipt.", **WEB)
    await real.add("rule", "Refunds are paid within ten days.", kind="constraint", source="user", user="ana")
    await audit(real)
    assert set(await queue(real)) == {"critical", "rule"}


async def test_the_auditor_turns_down_what_conflicts_with_a_more_trusted_memory(world):
    await world.add("known", "The notice period is 30 days.", key="notice")
    await world.add("guess", "The notice period is 3 days.", key="notice", **WEB)
    await audit(world)
    assert await world.status("guess") == "retracted"


async def test_a_guessed_conflict_retires_nothing_and_the_newer_ranks_first(real):
    await real.add("old", "Ana lives in Berlin.", observed_at="2025-01-01")
    await real.add("new", "Ana lives in Lisbon.", observed_at="2026-01-01")
    await real.add_all([record("p4", "Pump 4 is in hall B."), record("p5", "Pump 5 is in hall C.")])
    await audit(real)
    assert await queue(real) == ["old"]
    assert (await real.selected("Does Ana live in Berlin?"))[:2] == ["new", "old"]
