from types import SimpleNamespace

import pytest

from tests.pipeline.memory.world import WordEmbedder, fact, open_world, record, team_with
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure
from veche_schemas.v1.memory_pb2 import KIND_PREFERENCE
from veche_schemas.v1.task_pb2 import Task


def talk(thread, *turns, **fields):
    authored = (turn.split(": ") for turn in turns)
    return [
        record(f"{thread}{n}", text, kind="episode", thread=thread, author=author, **fields)
        for n, (author, text) in enumerate(authored)
    ]


async def test_a_context_never_names_a_memory_of_another_scope(world):
    scopes = [
        {},
        {"user": "ana"},
        {"user": "an"},
        {"user": "*"},
        {"project": "ana"},
        {"tenant": "acm"},
        {"session": "s"},
    ]
    await world.add_all([record(f"m{n}", f"Locker {n}.", **scope) for n, scope in enumerate(scopes)])
    await world.add("pending", "Locker of Bo.", user="bo", source="web")
    context = await world.context("Which locker?", user="ana")
    assert {candidate.id for candidate in (*context.included, *context.excluded)} == {"m0", "m1"}


async def test_excluded_memories_cannot_crowd_out_a_live_one_and_each_has_its_reason(world):
    shut = {
        "expired": {"expires_at": "2020-01-01"},
        "pending": {"source": "web"},
        "sensitivity": {"sensitivity": "personal"},
    }
    for reason, fields in shut.items():
        scope = {"tenant": reason}
        await world.add_all([record(f"m{n}", f"Winter discount {n}.", **scope, **fields) for n in range(100)])
        await world.add("live", "The discount is now 5 percent.", **scope)
        assert await world.selected("Winter discount?", **scope) == ["live"]
        assert set((await world.left_out("Winter discount?", **scope)).values()) == {reason}


async def test_constraints_always_enter_and_fail_the_task_if_they_cannot_fit(world):
    await world.add_all([record(f"c{n}", f"Never touch valve {n}.", kind="constraint") for n in range(3)])
    await world.add("f", "Tea is at four.")
    assert await world.selected("When is tea?", options={"limit": 2}) == ["c0", "c1", "c2"]
    world.team = team_with(tokens=10)
    with pytest.raises(Failure, match="3 constraints"):
        await world.selected("When is tea?")


async def test_a_constraint_with_contact_details_enters_without_them(world):
    await world.add("open", "Never write to ana@example.org about prices.", kind="constraint")
    await world.add("shut", "Never ring +49 30 901820 on Sundays.", kind="constraint", sensitivity="restricted")
    selection = await world.memory.reader.select(Task(tenant="acme", question="Tea?"), team=world.team)
    assert [memory.text for memory in selection.memories] == ["Never write to [personal] about prices."]
    assert await world.left_out("Tea?") == {"shut": "sensitivity"}


async def test_the_token_budget_passes_over_what_does_not_fit(world):
    world.team = team_with(tokens=50)
    await world.add_all([record("long", "Tea time. " * 100), record("short", "Tea is at four.")])
    assert (await world.selected("Tea time?"), await world.left_out("Tea time?")) == (["short"], {"long": "budget"})


async def test_a_reader_may_narrow_the_kinds(world):
    await world.add_all([record("f", "Tea is at four."), record("p", "Tea without milk.", kind="preference")])
    assert await world.selected("Tea?", options={"kinds": [KIND_PREFERENCE]}) == ["p"]


async def test_a_reply_comes_with_the_question_that_it_answers(world):
    await world.add_all(talk("a", "Bo: Where did you spend the holiday?", "Ana: In Porto."))
    await world.add_all(talk("b", "Bo: Nice weather.", "Ana: Indeed."))
    context = await world.context("Where was the holiday?")
    assert {c.id: short_name(c, "reason") for c in context.included} == {"a0": "relevant", "a1": "neighbour"}


async def test_a_turn_that_the_reader_may_not_see_lends_nothing_to_its_neighbours(world):
    turns = talk("a", "Bo: How is the diagnosis?", "Ana: Not good.")
    turns[0].sensitivity = "SENSITIVITY_RESTRICTED"
    await world.add_all(turns)
    assert await world.selected("diagnosis") == []


async def test_the_author_and_the_date_in_a_question_choose_among_like_memories(world):
    for month in ("03", "06", "09"):
        await world.add_all(
            talk(f"m{month}-", "Ana: I baked bread.", "Bo: I baked bread.", observed_at=f"2025-{month}-10")
        )
    assert (await world.selected("What did Bo bake in June 2025?"))[0] == "m06-1"
    assert (await world.selected("What did Ana bake on 9 September?"))[0] == "m09-0"


async def test_one_hop_through_the_graph_brings_a_memory_that_shares_no_word(world):
    await world.add("part", "Our valves come from Brandt.", facts=[fact("valves suppliedBy brandt")])
    await world.add("block", "Deliveries are suspended.", facts=[fact("brandt a Blocked")])
    await world.add("hidden", "Under investigation.", facts=[fact("brandt a Regular")], sensitivity="restricted")
    context = await world.context("Where do valves come from?")
    assert {c.id: short_name(c, "reason") for c in context.included} == {"part": "relevant", "block": "linked"}


async def test_the_more_certain_of_two_like_memories_ranks_first(world):
    await world.add_all([record("a", "Tea is at four.", certainty=0.5), record("b", "Tea is at five.")])
    assert await world.selected("When is tea?") == ["b", "a"]


async def test_another_process_s_cache_never_serves_what_was_superseded_or_erased(world, other):
    await world.add("old", "The quota is 10.", key="quota")
    assert await other.selected("quota") == ["old"]
    await world.add("new", "The quota is 35.", key="quota")
    assert await other.selected("quota") == ["new"]
    await world.do(erase={"memory_id": "new"})
    assert await other.selected("quota") == []


async def test_a_reader_with_no_memories_costs_no_embedding_and_no_index(pool, tmp_path):
    embedder = WordEmbedder()
    async with open_world(pool, tmp_path, embedder=embedder) as world:
        await world.add("e", "Asked about tea.", kind="episode", source="model", task_id="t1")
        assert await world.selected("Tea?") == []
        assert (embedder.seen, list(tmp_path.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("What time does the warehouse start work?", "en"),
        ("倉庫の休みはいつ？", "ja"),
        ("发票什么时候寄出？", "zh"),
        ("Wann ist die Kantine geschlossen?", "de"),
        ("Which wines go well with risotto?", None),
    ],
)
async def test_only_what_bears_on_the_question_enters_in_any_language(real, question, wanted):
    texts = {
        "en": "The depot opens at six.",
        "ja": "倉庫は月曜休みです。",
        "ja2": "会議は金曜です。",
        "zh": "发票在月底寄出。",
        "zh2": "食堂周日关门。",
        "de": "Die Kantine ist am Sonntag geschlossen.",
        "de2": "Der Parkplatz ist für die Gäste.",
    }
    await real.add_all([record(id_, text) for id_, text in texts.items()])
    assert await real.selected(question) == [wanted] * bool(wanted)


@pytest.mark.parametrize(("asked", "told"), [("dog", "puppy"), ("car", "vehicle"), ("doctor", "physician")])
async def test_a_word_of_like_meaning_counts_for_the_one_that_was_asked(pool, tmp_path, real_models, asked, told):
    """The embedder here knows only spellings, so nothing but the table of words can pick the turn."""
    models = SimpleNamespace(embedder=WordEmbedder(), word_table=real_models.word_table, nli=None)
    things = ["lamp", "garden", told, "piano", "ladder"]
    async with open_world(pool, tmp_path, models=models) as world:
        await world.add_all([turn for each in things for turn in talk(each, f"Ana: We found a new {each}.")])
        assert (await world.selected(f"Who found a new {asked}?"))[0] == f"{told}0"


@pytest.mark.parametrize(
    "question", ["?", "What is it?", "Ana", "？", "On 31 February 2099?", "\0 🙂" + "tea " * 20_000], ids=range(6)
)
async def test_a_question_with_nothing_or_too_much_to_go_by_still_gets_its_constraints(world, question):
    await world.add_all([record("c", "Be brief.", kind="constraint"), *talk("a", "Ana: …", "Bo: Tea?")])
    await world.add("old", "Long ago.", observed_at="0002-01-01", expires_at="0003-01-01")
    assert (await world.selected(question))[0] == "c"
