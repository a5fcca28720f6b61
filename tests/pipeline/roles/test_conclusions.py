"""A model's own conclusions reach the asker only when code and the critic's model both let them."""

import json

import pytest

from tests.support.scripted_model import calls_tool, claim
from veche_pipeline.roles.answer.prose import REJECTED, UNREVIEWED
from veche_pipeline.teams.team import load_team
from veche_schemas.enums import short_name
from veche_schemas.v1.memory_pb2 import SOURCE_MODEL
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED

TRAIN, HOSTEL = "The train was 84 euros.", "The hostel was 131 euros."
COST = "What did the journey cost?"
OBJECTS = {"objections": [{"concern": "evidence", "claim": 1, "detail": "That does not follow."}]}


def concluded(text, quotes, short_answer="", working=""):
    evidence = [{"ref": f"d{number}", "quote": quote} for number, quote in enumerate(quotes, 1)]
    return {"claims": [{"text": text, "evidence": evidence, "working": working}], "short_answer": short_answer}


def total(text="It cost 215 euros.", short_answer="215 euros", working="84 + 131 = 215"):
    return concluded(text, [TRAIN, HOSTEL], short_answer, working)


def bases(run):
    return [short_name(found, "basis") for found in run.result.claims]


SOUND = [
    ("May I park here on Sunday?", ["Parking is forbidden at weekends."], "No, you may not park on Sunday.", "No"),
    ("Is my bike insured?", ["Bikes are not excluded from the cover."], "Yes, it is insured.", "Yes"),
    ("Can I cancel?", ["Orders can be cancelled before dispatch."], "Orders cannot be cancelled after dispatch.", ""),
    ("Are dogs allowed?", ["Cats are not allowed, but dogs are allowed."], "Yes, dogs are allowed.", "Yes"),
    ("Is it open on Sunday?", ["The shop is open on weekdays."], "No, the shop is not open.", "No"),
    ("Who signs?", ["The chief financial officer approves it."], "It needs the CFO to sign.", "The CFO"),
    ("Who ran faster?", ["Ola ran it in 52 s.", "Per ran it in 49 s."], "Per ran faster than Ola.", "Per"),
    ("How many colours are there?", ["It comes in red, teal, grey and white."], "There are four colours.", "4"),
    ("¿Cuándo cierra la tienda?", ["The shop closes at 8 pm."], "La tienda cierra a las 20:00.", "A las 20:00"),
    ("Où est le siège ?", ["The head office is in London."], "Le siège est à Londres.", "À Londres"),
    ("Wie lange gilt das Ticket?", ["Tickets last thirty days."], "Das Ticket gilt dreißig Tage.", "30 Tage"),
    ("保修多久？", ["The warranty lasts 24 months."], "保修期是二十四个月。", "24个月"),
    ("Where is she from?", ["Bea was born in Italy."], "Bea is Italian by birth.", "Italy"),
    ("How big is the fund?", ["The fund holds $3,037,000."], "It holds about $3 million.", "About $3 million"),
]


@pytest.mark.parametrize(("question", "sources", "text", "short_answer"), SOUND)
async def test_a_sound_conclusion_arrives_unless_the_critic_objects(bench, question, sources, text, short_answer):
    reply = concluded(text, sources, short_answer)
    run = await (await bench(specialist=reply)).run(question, sources, route="single")
    assert (run.result.short_answer, bases(run), run.quotes) == (short_answer, ["inferred"], sources)
    assert run.result.answer.endswith(text)
    assert run.result.usage.model_calls == 2
    refused = (await (await bench(specialist=reply, critic=OBJECTS)).run(question, sources)).result
    assert (refused.status, refused.short_answer, REJECTED in refused.caveats) == (STATUS_ABSTAINED, "", True)


POLICY = "A damaged item can be refunded within 30 days."


@pytest.mark.parametrize(
    ("text", "quote", "reason"),
    [
        ("You have 90 days for a refund.", POLICY, "number 90"),
        ("You have until 4 May 2031.", POLICY, "date 4 May 2031"),
        ("It is refunded by Visa.", POLICY, "names Visa"),
        ("No, a damaged item cannot be refunded within 30 days.", POLICY, "opposite"),
        ("refunds are given for gift cards", "refunds are given for gift cards", "opposite"),
        ("Bob owes Ana the postage.", "Ana owes Bob the postage.", "otherwise"),
        ("You get a voucher too.", "Every refund comes with a voucher.", "No source has the quote"),
        ("You get a voucher too.", "Can a damaged item be refunded?", "quotes nothing"),
        ("", POLICY, "sentences"),
    ],
)
async def test_code_vetoes_what_the_critics_model_would_approve(bench, text, quote, reason):
    source = f"{POLICY} No refunds are given for gift cards. Ana owes Bob the postage."
    run = await (await bench(specialist=concluded(text, [quote], "Yes"))).run(
        "Can a damaged item be refunded?", [source]
    )
    assert (run.result.status, run.result.short_answer) == (STATUS_ABSTAINED, "")
    assert reason in run.critiques[0].objections[0].detail


@pytest.mark.parametrize("route", ["single", "team"])
async def test_a_slip_goes_back_with_the_reason_and_the_mended_sum_arrives(bench, route):
    def specialist(call):
        mended = any("215 on one side" in each["detail"] for each in call.data.get("objections", ()))
        return total() if mended else total("It cost 225 euros.", "225 euros", "84 + 131 = 225")

    result = (await (await bench(specialist=specialist)).run(COST, [TRAIN, HOSTEL], route=route)).result
    assert (result.short_answer, result.answer, result.caveats) == ("215 euros", "It cost 215 euros.", [])
    assert [(short_name(found, "basis"), found.working) for found in result.claims] == [("computed", "84 + 131 = 215")]


async def test_a_conclusion_that_the_critic_rejected_gets_no_second_hearing(bench):
    opinions = iter([OBJECTS])
    team = await bench(
        specialist=lambda call: {"claims": []} if call.data.get("objections") else total(),
        critic=lambda call: next(opinions, None),
    )
    assert (await team.run(COST, [TRAIN, HOSTEL])).result.status == STATUS_ABSTAINED


@pytest.mark.parametrize("number", [0, 7])
async def test_an_objection_that_names_no_claim_approves_none(bench, number):
    critic = {"objections": [{"concern": "evidence", "claim": number, "detail": "No."}]}
    team = await bench("gates: {evidence_coverage: 0}", specialist=total(), critic=critic)
    assert not (await team.run(COST, [TRAIN, HOSTEL])).result.claims


@pytest.mark.parametrize("short_answer", ["131 euros", "251 euros"])
async def test_a_wrong_short_answer_is_left_off_a_right_sum(bench, short_answer):
    result = (await (await bench(specialist=total(short_answer=short_answer))).run(COST, [TRAIN, HOSTEL])).result
    assert (result.short_answer, result.answer) == ("", "It cost 215 euros.")


@pytest.mark.parametrize(
    "draft",
    [
        {"answer": "It cost 251 euros."},
        {"answer": "It cost 131 euros."},
        {"answer": "It cost 225 euros.", "working": "84 + 131 = 225"},
        {"answer": "It cost 215 euros.", "short_answer": "84 euros"},
    ],
)
async def test_a_writer_cannot_misreport_a_sum(bench, draft):
    result = (await (await bench(specialist=total(), synthesis=draft)).run(COST, [TRAIN, HOSTEL], route="team")).result
    assert (result.short_answer, result.answer) == ("215 euros", "It cost 215 euros.")


@pytest.mark.parametrize("route", ["single", "team"])
@pytest.mark.parametrize(("said", "kept"), [(215, 215), (225, None)])
async def test_a_slip_does_not_arrive_in_the_typed_output(bench, route, said, kept):
    draft = {"answer": "", "output": {"cost": said, "stars": 4}}
    team = await bench("output: {cost: {type: number}, stars: {type: integer}}", specialist=total(), synthesis=draft)
    result = (await team.run(COST, [TRAIN, HOSTEL], route=route)).result
    assert (dict(result.output), len(result.caveats)) == ({"cost": kept, "stars": 4}, kept is None)


HUNK = "@@ -1,3 +1,3 @@\n def wait():\n-    sleep(5)\n+    sleep(50)\n" + "     step()\n" * 200


@pytest.mark.parametrize(
    "text",
    [HUNK, f"Please look:\n--- a/w.py\n+++ b/w.py\n{HUNK}", f"```\n{HUNK}```", HUNK.replace("\n", "\r\n")],
    ids=["bare", "after prose", "fenced", "Windows"],
)
async def test_a_diffs_line_is_quoted_with_its_sign(bench, text):
    evidence = [{"ref": "d1", "quote": quote} for quote in ("sleep(5)", "sleep(50)")]
    reply = {"claims": [{"text": "The wait becomes longer.", "evidence": evidence}]}
    run = await (await bench(specialist=reply)).run("What changes?", [text])
    assert run.quotes[-2:] == ["-    sleep(5)", "+    sleep(50)"]


async def test_a_writer_concludes_across_parts_and_is_reviewed_and_corrected(bench):
    def writer(call):
        result = 215 if call.data.get("objection_to_your_last_answer") else 225
        return {"answer": f"It cost {result} euros.", "short_answer": result, "working": f"84 + 131 = {result}"}

    def critic(call):
        return OBJECTS if "working" in call.data["claims"][0] else None

    parts = {"parts": [{"question": "What was the train?"}, {"question": "What was the hostel?"}]}
    run = await (await bench("route: team", planner=parts, synthesis=writer)).run(COST, [TRAIN, HOSTEL])
    assert (run.result.short_answer, bases(run)) == ("215", ["computed", "quoted", "quoted"])
    run = await (await bench("route: team", planner=parts, synthesis=writer, critic=critic)).run(COST, [TRAIN, HOSTEL])
    assert (run.result.short_answer, bases(run)) == ("", ["quoted", "quoted"])
    assert run.result.answer.endswith("only quotes its sources.")


@pytest.mark.parametrize(
    "critic", ["{engine: extractive}", "{fallback: true}", "{reads: {clearance: public}}"], ids=str.strip
)
async def test_a_conclusion_that_no_model_reviewed_gives_way_to_its_quotes_and_says_so(bench, critic):
    reply = total()
    reply["claims"][0]["evidence"][1]["ref"] = "m1"
    scripts = {"critic": "no JSON here"} if "fallback" in critic else {}
    team = await bench(f"agents: {{critic: {critic}}}", specialist=reply, **scripts)
    run = await team.run(COST, [TRAIN], memories=[HOSTEL])
    assert run.result.answer == f"{TRAIN} {HOSTEL}\nThis answer only quotes its sources."
    assert (run.result.short_answer, bases(run), UNREVIEWED in run.result.caveats) == ("", ["quoted"] * 2, True)


async def test_verbatim_grounding_passes_no_conclusion(bench):
    run = await (await bench("grounding: verbatim", specialist=total())).run(COST, [TRAIN, HOSTEL])
    assert "215" not in str([run.result.answer, run.result.short_answer, run.result.claims])


@pytest.mark.parametrize(
    ("question", "short_answer", "calls", "first"),
    [
        ("What was the fare for the train?", "84 euros", 1, "quoted"),
        ("What was the fare for the train?", "", 1, "quoted"),
        ("Which was cheaper?", "The train", 2, "inferred"),
        ("Did the train cost anything?", "Yes", 2, "inferred"),
    ],
)
async def test_a_span_takes_one_call_and_a_verdict_or_a_choice_two(bench, question, short_answer, calls, first):
    reply = {"claims": [claim(TRAIN, "d1"), claim(HOSTEL, "d1")], "short_answer": short_answer}
    run = await (await bench(specialist=reply)).run(question, [f"{TRAIN} {HOSTEL}"])
    assert (run.result.short_answer, run.result.usage.model_calls, bases(run)[0]) == (short_answer, calls, first)


async def test_a_constraint_is_put_to_the_critic_even_for_a_quote(bench):
    team = await bench(specialist={"claims": [claim(TRAIN, "d1")]})
    run = await team.run("What was the train?", [TRAIN], memories=[{"kind": "constraint", "text": "Name no prices."}])
    assert run.result.usage.model_calls == 2


async def test_the_critic_sees_the_claim_its_quotes_and_the_question_and_no_more_of_the_source(bench):
    calls = []
    team = await bench(specialist=total(), critic=calls.append)
    await team.run(COST, [{"title": "Fares", "text": f"{TRAIN} Lunch was a quince."}, HOSTEL])
    (shown,) = calls[0].data["claims"]
    assert (shown["working"], shown["short_answer"], calls[0].data["question"]) == ("84 + 131 = 215", "215 euros", COST)
    assert shown["evidence"][0] == {"ref": "d1", "quote": TRAIN, "location": "Fares", "source": "web"}
    assert "quince" not in str(calls[0].body)


async def test_two_questions_on_the_same_sources_share_their_prompt_up_to_the_question(bench):
    calls = []
    team = await bench(specialist=calls.append)
    for question in ("What was the train?", "What was the hostel?"):
        await team.run(question, [TRAIN, HOSTEL], memories=["The journey was in May."], route="single")
    first, second = (json.dumps([call.body.get("tools"), call.messages]).partition("What was the")[0] for call in calls)
    assert first == second
    assert all(text in first for text in (TRAIN, HOSTEL, "in May"))


async def test_a_tools_json_is_told_in_a_sentence(bench):
    tools = '''from veche_pipeline.tools import tool
@tool
def parcel() -> dict:
    """Where the parcel is."""
    return {"status": "in_transit", "hub": "Leipzig", "eta": "2031-05-22"}
'''
    text = "Your parcel is on its way through Leipzig and should arrive on 22 May."

    def specialist(call):
        if not call.turn:
            return calls_tool("parcel")
        return {
            "claims": [claim(text, call.tool_results[0]["document"]["ref"], '"hub": "Leipzig", "eta": "2031-05-22"')]
        }

    team = await bench("agents: {clerk: {tools: [parcel]}}", files={"tools.py": tools}, specialist=specialist)
    run = await team.run("Where is my parcel?")
    assert (run.result.answer, bases(run)) == (text, ["inferred"])


async def test_a_sentence_of_the_rules_proof_is_proved(bench):
    def specialist(call):
        if not call.turn:
            return calls_tool("ask_rules", asks=["Bird(ostrich)"])
        proof = call.tool_results[0]["document"]
        return {"claims": [claim(proof["text"].splitlines()[-1], proof["ref"])]}

    team = await bench(specialist=specialist)
    team.team = load_team("research")
    assert bases(await team.run("Is the ostrich a bird?")) == ["proved"]


async def test_a_conclusion_cannot_promise_what_the_rules_decline(bench):
    team = await bench(specialist=concluded("Your refund is approved.", [POLICY], "Yes"))
    team.team = load_team("support")
    values = {"amount": 20, "daysSinceDelivery": 41}
    facts = [{"subject": "t1", "predicate": name, "value": value} for name, value in values.items()]
    run = await team.run(
        "Do I get a refund?", [POLICY], facts=[{"subject": "t1", "predicate": "a", "object": "RefundRequest"}, *facts]
    )
    assert (run.result.output["refund"], run.result.short_answer, run.result.claims) == ("decline", "decline", [])
    assert "refund is decline" in run.critiques[0].objections[0].detail


async def test_a_conclusion_falls_with_the_quote_that_loses_a_conflict(bench):
    six, nine = "The depot opens at six.", "The depot opens at nine."
    reply = concluded("Yes, it is open by then.", [six], "Yes")
    reply["claims"] += [claim(six, "d1"), claim(nine, "d2")]
    run = await (await bench(specialist=reply)).run(
        "Is the depot open at 7?", [six, {"text": nine, "source": "operator"}]
    )
    assert (run.result.short_answer, run.result.claims[0].text, len(run.result.claims)) == ("", nine, 1)


@pytest.mark.parametrize(("source", "short_answer"), [("operator", "Um neun"), ("web", "")])
async def test_conclusions_conflict_by_their_quotes_in_whatever_words(bench, source, short_answer):
    six, nine = "The depot opens at six.", "The depot opens at nine."
    claims = [claim("Das Depot öffnet um neun.", "d2", nine), claim("Es ist ab sechs Uhr offen.", "d1", six)]
    team = await bench(specialist={"claims": claims, "short_answer": "Um neun"})
    result = (await team.run("Wann öffnet das Depot?", [six, {"text": nine, "source": source}])).result
    assert (result.short_answer, {found.text for found in result.conflicts[0].claims}) == (short_answer, {six, nine})
    assert "sechs" not in str(result)


async def test_a_limit_and_a_price_that_one_conclusion_compares_are_no_conflict(bench):
    sources = ["The hotel may cost 180 euros a night.", "The hotel cost 165 euros a night."]
    team = await bench(specialist=concluded("Yes, it is under the limit.", sources, "Yes", "165 <= 180"))
    result = (await team.run("Is the hotel allowed?", sources)).result
    assert (result.short_answer, len(result.conflicts)) == ("Yes", 0)


async def test_a_conclusion_is_remembered_as_a_models_and_tied_to_the_memories_behind_it(bench):
    reply = total() | {"memories": [{"kind": "fact", "key": "journey", "text": "It cost 215 euros."}]}
    reply["claims"][0]["evidence"][1]["ref"] = "m1"
    run = await (await bench(specialist=reply)).run(COST, [TRAIN], memories=[HOSTEL])
    _, kept = run.remembered
    assert (run.result.status, kept.source, kept.derived_from) == (STATUS_ANSWERED, SOURCE_MODEL, ["m1"])


async def test_a_writer_cannot_turn_a_sum_round_to_report_an_operand(bench):
    draft = {"answer": "It cost 131 euros.", "short_answer": "131 euros", "working": "215 - 84 = 131"}
    result = (await (await bench(specialist=total(), synthesis=draft)).run(COST, [TRAIN, HOSTEL], route="team")).result
    assert (result.short_answer, result.answer) == ("215 euros", "It cost 215 euros.")
