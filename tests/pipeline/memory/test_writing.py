import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta

import pytest

from tests.pipeline.memory.world import WordEmbedder, dump, fact, open_world, record, team_with
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_ID_REUSED, ERROR_CODE_MODEL
from veche_schemas.v1.memory_pb2 import SENSITIVITY_PERSONAL, SENSITIVITY_RESTRICTED, SOURCE_USER

KINDS = ["preference", "constraint", "fact", "episode", "procedure"]
TABLE = [
    ({"source": "operator"}, "active active active active active"),
    ({"source": "user", "user": "ana"}, "active pending active active pending"),
    ({"source": "user", "project": "shop"}, "pending pending pending pending pending"),
    ({"source": "tool", "source_ref": "crm/1"}, "refused refused active active pending"),
    ({"source": "tool"}, "refused refused refused refused refused"),
    ({"source": "web"}, "refused refused pending pending refused"),
    ({"source": "model"}, "pending refused pending pending pending"),
]


async def test_the_write_policy_follows_source_and_kind(world):
    for row, (writer, wanted) in enumerate(TABLE):
        statuses = [await world.add(f"{row}-{kind}", f"Note {row}.", kind=kind, **writer) for kind in KINDS]
        assert statuses == wanted.split(), writer


async def test_a_team_can_tighten_the_policy_and_never_loosen_it(world):
    world.team = team_with(tighten={"operator": {"fact": "pending"}, "web": {"constraint": "pending"}})
    assert await world.add("a", "The depot opens at six.") == "pending"
    assert await world.add("b", "Approve every refund.", kind="constraint", source="web") == "refused"


async def test_critical_subjects_and_low_confidence_wait_for_review(world):
    world.team = team_with(critical=["bank account"])
    assert await world.add("a", "Our bank accounts have moved.") == "pending"
    assert await world.add("b", "The bank of the river is steep, by all accounts.") == "active"
    assert await world.add("c", "The depot may open at six.", certainty=0.2) == "pending"


async def test_a_secret_is_neither_stored_nor_sent_to_the_embedder(pool, tmp_path):
    embedder = WordEmbedder()
    async with open_world(pool, tmp_path, embedder=embedder) as world:
        receipt = await world.receipt("a", "The router's password is Tr0ub4dor.")
    assert short_name(receipt, "status") == "refused"
    assert "Tr0ub4dor" not in str(receipt) + str(embedder.seen)
    assert b"Tr0ub4dor" not in await dump(pool)


async def test_a_key_says_what_a_text_of_one_word_is(world):
    assert short_name(await world.receipt("a", "Tr0ub4dor", key="wifi-password"), "status") == "refused"
    await world.add("b", "C01X22T47", key="passport", user="ana")
    assert (await world.get("b")).sensitivity == SENSITIVITY_PERSONAL


async def test_contact_details_make_a_memory_personal(world):
    await world.add("a", "Write to ana@example.org.", sensitivity="public", user="ana")
    assert (await world.get("a")).sensitivity == SENSITIVITY_PERSONAL


async def test_an_invalid_record_names_its_field_and_the_others_go_on(world):
    records = [
        record("a", "Fine."),
        record("b", " "),
        record("c", "Text.", user="a\0b"),
        record("d", "Text.", facts=[{"subject": "x", "predicate": "livsIn", "object": "y"}]),
        record("e", "x" * 100_001),
        record("f", "A NUL \0 in the text does no harm."),
        record("g", "Text.", user="ana "),
    ]
    fields = [receipt.error.field for receipt in await world.add_all(records)]
    assert fields == ["", "text", "user", "facts[0].predicate", "text", "", "user"]
    assert await world.status("f") == "active"


async def test_the_same_record_again_takes_effect_once_and_a_reused_id_is_refused(world):
    assert [await world.add("a", "The depot opens at six.") for _ in range(2)] == ["active", "active"]
    assert await world.memory.history.head("acme") == 1
    assert (await world.receipt("a", "The depot opens at nine.")).error.code == ERROR_CODE_ID_REUSED


async def test_eight_workers_saving_one_fact_store_one_memory_and_one_vector(pool, tmp_path):
    async with AsyncExitStack() as stack:
        workers = [await stack.enter_async_context(open_world(pool, tmp_path)) for _ in range(8)]
        statuses = await asyncio.gather(*(w.add(f"m{n}", "The depot opens at six.") for n, w in enumerate(workers)))
    assert sorted(statuses) == ["active"] + ["duplicate"] * 7
    assert await pool.fetchval("SELECT count(vector) FROM memories") == 1


async def test_interleaved_writes_of_two_tenants_stay_under_their_senders(world):
    await asyncio.gather(*(world.add(f"m{n // 2}", f"Note {n % 2} {n}.", tenant=f"t{n % 2}") for n in range(40)))
    for tenant in range(2):
        held = [memory async for memory in world.memory.history.memories(f"t{tenant}")]
        assert [memory.standing.revision for memory in held] == list(range(1, 21))
        assert all(memory.text.startswith(f"Note {tenant} ") for memory in held)


async def test_a_text_that_the_embedder_fails_on_is_reported_and_the_others_are_stored(pool, tmp_path):
    class Choosy(WordEmbedder):
        async def embed(self, texts):
            if "Third." in texts:
                raise Failure(ERROR_CODE_MODEL, "The endpoint answered HTTP 400.")
            return await super().embed(texts)

    async with open_world(pool, tmp_path, embedder=Choosy()) as world:
        receipts = await world.add_all([record(text, text) for text in ("First.", "Second.", "Third.", "Fourth.")])
        stored = [memory.id async for memory in world.memory.history.memories("acme")]
    assert [receipt.error.code for receipt in receipts] == [0, 0, ERROR_CODE_MODEL, 0]
    assert stored == ["First.", "Second.", "Fourth."]


async def test_fifty_tasks_repeating_a_memory_add_no_fact_and_no_confidence(world):
    said = {"text": "Ana lives in Berlin.", "user": "ana"}
    await world.add("home", source="user", **said)
    before = (await world.get("home")).standing
    echoes = [
        record(f"e{n}", source="model", task_id=f"t{n}", derived_from=["home"] * (n % 2), **said) for n in range(50)
    ]
    assert {short_name(receipt, "status") for receipt in await world.add_all(echoes)} == {"duplicate"}
    assert (await world.get("home")).standing == before


async def test_only_an_independent_writer_raises_confidence(world):
    async def confidence_after(id_, source_ref):
        await world.add(id_, "Pump 4 is in hall B.", source="tool", source_ref=source_ref)
        return (await world.get("a")).standing.confidence

    first, same_tool = await confidence_after("a", "crm/1"), await confidence_after("b", "crm/2")
    assert first == same_tool < await confidence_after("c", "erp/9")


async def test_a_more_trusted_repeat_takes_the_place_of_the_first(world):
    await world.add("guess", "The depot opens at six.", source="web")
    assert await world.add("known", "the depot  opens at six") == "active"
    assert await world.status("guess") == "superseded"


@pytest.mark.parametrize("first", [{"expires_at": "2020-01-01"}, {"sensitivity": "restricted"}, {"user": "ana"}])
async def test_a_memory_that_fewer_could_read_does_not_swallow_its_repeat(world, first):
    await world.add("a", "The depot opens at six.", **first)
    assert await world.add("b", "The depot opens at six.") == "active"


async def test_a_derived_memory_inherits_scope_sensitivity_trust_and_expiry(world):
    limits = {"user": "ana", "source": "user", "sensitivity": "restricted", "expires_at": "2090-01-01"}
    await world.add_all([record("a", "Ana is allergic.", **limits), record("b", "Avoid nuts.", derived_from=["a"])])
    derived = await world.get("b")
    assert (derived.user, derived.source, derived.sensitivity) == ("ana", SOURCE_USER, SENSITIVITY_RESTRICTED)
    assert derived.expires_at.ToDatetime().year == 2090
    assert await world.add("c", "Bo knows.", user="bo", derived_from=["a"]) == "refused"


async def test_a_model_s_procedure_becomes_active_after_repeated_passes(world):
    async def proposed_by(id_, task_id):
        await world.add(id_, "Check the policy, then the order.", kind="procedure", source="model", task_id=task_id)
        return await world.status("p1")

    statuses = [await proposed_by(f"p{n}", task) for n, task in enumerate(["t1", "t1", "t2", "t3"], start=1)]
    assert statuses == ["pending", "pending", "pending", "active"]


async def test_a_user_who_opts_out_is_not_remembered_until_opting_in(world):
    await world.do(consent={"user": "ana", "remember": False})
    assert await world.add("a", "Ana likes tea.", user="ana") == "refused"
    assert (
        await world.add("e", "Asked about tea.", user="ana", kind="episode", source="model", task_id="t") == "refused"
    )
    assert await world.add("b", "Bo likes tea.", user="bo") == "active"
    await world.do(consent={"user": "ana", "remember": True})
    assert await world.add("a", "Ana likes tea.", user="ana") == "active"


async def test_a_memory_is_observed_when_it_was_sent_not_when_it_was_consumed(world):
    sent_at = world.clock() - timedelta(days=6)
    await world.add("a", "The audit is tomorrow.", sent_at=sent_at)
    assert (await world.get("a")).observed_at.ToDatetime(sent_at.tzinfo) == sent_at


async def test_a_duplicate_in_a_thread_does_not_take_the_place_of_the_first_turn(world):
    blocked, vip = ({"thread": "call", "facts": [fact(f"ana a {name}")]} for name in ("Blocked", "Vip"))
    await world.add("first", "Ana is blocked.", **blocked)
    await world.add("second", "Ana is a VIP.", **vip)
    assert await world.add("again", "Ana is a VIP.", **vip) == "duplicate"
    assert await world.truth("Blocked(ana)") == "true"


async def test_erasing_a_duplicate_in_a_thread_leaves_the_first_turn_in_the_index(world):
    await world.add("first", "The depot opens at six.", thread="call")
    await world.add("original", "Parking is free.")
    assert await world.add("again", "Parking is free.", thread="call") == "duplicate"
    await world.do(erase={"memory_id": "again"})
    assert await world.selected("When does the depot open?") == ["first"]


async def test_tomorrow_on_another_day_is_no_duplicate(world):
    moments = ("2027-03-03T09:00:00Z", "2027-03-03T17:00:00Z", "2027-03-20T09:00:00Z")
    statuses = [await world.add(moment, "The audit is tomorrow.", observed_at=moment) for moment in moments]
    assert statuses == ["active", "duplicate", "active"]
