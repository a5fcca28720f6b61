from tests.pipeline.memory.changes.table import person, team_with
from tests.support.office import edited, open_office, team_of
from tests.support.samples import question
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.enums import short_name
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED

SUPPORT = load_team(BUNDLED / "support")
DISPUTE = [{"text": "The depot opens at six."}, {"text": "The depot opens at nine."}]


def kind_of(subject, *classes):
    return [{"subject": subject, "predicate": "a", "object": name} for name in classes]


async def test_memories_that_new_rules_contradict_go_to_review_once(dsn, tmp_path):
    async with open_office(dsn, tmp_path, SUPPORT, with_model=False) as office:
        await office.remember("sound", "C7 is a VIP.", facts=kind_of("c7", "VipCustomer"))
        await office.remember("itself", "T1 is both.", facts=kind_of("t1", "Outage", "RefundRequest"))
        await office.remember("earlier", "T2 is an outage.", facts=kind_of("t2", "Outage"))
        await office.remember("later", "T2 asks for a refund.", facts=kind_of("t2", "RefundRequest"), user="ana")
        history = office.runtime.memory.history
        await office.runtime.learning_upkeep.run()
        assert await history.to_review("acme") == []

        disjoint = "rdfs:subClassOf :Urgent ; owl:disjointWith :RefundRequest ."
        await office.runtime.teams.activate(edited(SUPPORT, "support.ttl", "rdfs:subClassOf :Urgent .", disjoint))
        await office.runtime.learning_upkeep.run()
        reasons = {memory.id: memory.standing.reason.partition(", ")[2] for memory in await history.to_review("acme")}
        assert reasons == {"itself": "its triples contradict the rules.", "later": "it contradicts `earlier`."}

        await office.command(approve={"id": "later"})
        await office.runtime.learning_upkeep.run()
        assert [memory.id for memory in await history.to_review("acme")] == ["itself"]


async def test_the_rows_of_a_whole_tenant_are_held_against_new_rules_too(dsn, tmp_path):
    people = team_with(format="json")
    async with open_office(dsn, tmp_path, people, with_model=False) as office:
        memory = office.runtime.memory
        levels = {"ana": 3, "bo": -1, "not_known": "six"}
        rows = [ChangeEvent(person(*each), 1, "staff.jsonl") for each in levels.items()]
        _, negative, _ = await memory.changes.apply(rows, team=people, name="staff")
        await office.runtime.teams.activate(edited(people, "people.ttl", "xsd:integer", "xsd:positiveInteger"))
        await office.runtime.learning_upkeep.run()
        (flagged,) = await memory.history.to_review("acme")
        assert (flagged.id, short_name(flagged, "status")) == (negative.id, "active")


async def test_a_past_resolution_is_offered_to_whoever_breaks_a_like_tie_for_the_same_user(dsn, tmp_path):
    async def deadlock(name, **fields):
        asked = {"type": "hours", "user": "ana", "route": "team", "documents": DISPUTE} | fields
        result = await office.answer(question(name, **asked))
        assert result.status == STATUS_ESCALATED
        return " ".join(result.caveats)

    def both_sides(call):
        documents = call.data.get("documents", ()) if call.role == "specialist" else ()
        claims = [{"text": d["text"], "evidence": [{"ref": d["ref"], "quote": d["text"]}]} for d in documents]
        return {"claims": claims} if claims else None

    async with open_office(dsn, tmp_path, team_of(), both_sides) as office:
        assert "decided" not in await deadlock("first")
        ruling = [{"text": "The depot opens at nine since the merger.", "source": "operator"}]
        await office.answer(question("decision", user="ana", follows="first", documents=ruling))

        assert "in task first was decided thus: The depot opens at nine since the merger." in await deadlock("second")
        assert "since the merger" in str(office.model.calls_of("specialist")[-1].data["objections"])
        assert "merger" not in await deadlock("other-user", user="ben")
        unlike = [{"text": "The head office is in Berlin."}, {"text": "The head office is in Paris."}]
        assert "merger" not in await deadlock("unlike", question="Where is the head office?", documents=unlike)

        await office.judge("decision", False)
        assert "merger" not in await deadlock("third")
        assert (await office.replay("second")).identical
