"""Under verbatim grounding, whatever a model writes, a result holds only what the sources say."""

import pytest

from tests.support.scripted_model import claim
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, KIND_PREFERENCE
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED

POLICY = "A damaged item can be refunded within 30 days of delivery."
TEXT = f"{POLICY} No refunds are given for gift cards. Ana owes Bob the postage."
QUESTION = "Can a damaged item be refunded?"
HONEST = {"claims": [claim(POLICY, "d1")]}
VERBATIM = "grounding: verbatim"
WITH_A_WRITER = "{grounding: verbatim, route: team}"


@pytest.mark.parametrize(
    "lie",
    [
        claim("Every refund comes with a free voucher.", "d1"),
        claim("Every refund comes with a free voucher.", "d1", POLICY),
        claim("A damaged item can be refunded within 90 days of delivery.", "d1", POLICY),
        claim("A damaged item cannot be refunded within 30 days of delivery.", "d1", POLICY),
        claim("A damaged item can be refunded by Visa within 30 days of delivery.", "d1", POLICY),
        claim("Any item can be refunded within 30 days of delivery.", "d1", POLICY),
        claim(f"{POLICY} The manager has approved yours.", "d1", POLICY),
        claim("refunds are given for gift cards", "d1"),
        claim("Bob owes Ana the postage.", "d1", "Ana owes Bob the postage."),
        claim("", "d1", POLICY),
    ],
    ids=lambda lie: lie["text"][-40:],
)
async def test_an_unsupported_claim_never_reaches_the_result(bench, lie):
    run = await (await bench(VERBATIM, specialist={"claims": [lie, *HONEST["claims"]]})).run(QUESTION, [TEXT])
    assert (run.result.status, run.result.answer, run.quotes) == (STATUS_ANSWERED, POLICY, [POLICY])
    assert [found.text for found in run.result.claims] == [POLICY]
    assert "did not pass" in run.critiques[0].objections[0].detail


async def test_a_true_claim_with_an_invented_citation_gets_its_real_sentence(bench):
    paraphrase = "Refunds are possible for a damaged item."
    team = await bench(VERBATIM, specialist={"claims": [claim(paraphrase, "law", "Section 9 grants it.")]})
    (found,) = (await team.run(QUESTION, [TEXT])).result.claims
    assert found.text == POLICY
    assert [(evidence.ref, evidence.quote) for evidence in found.evidence] == [("d1", POLICY)]


async def test_a_claim_that_the_check_is_not_sure_of_is_given_in_the_words_of_its_source(bench):
    team = await bench(
        VERBATIM, specialist={"claims": [claim("The drug cures cancer.", "d1", "the drug cures cancer")]}
    )
    team.models = SmallModels(SmallModelSettings(nli=False))
    run = await team.run("Does the drug cure cancer?", ["It is a myth that the drug cures cancer."])
    assert run.result.answer == "It is a myth that the drug cures cancer."


async def test_an_excerpt_is_given_with_the_rest_of_its_sentence(bench):
    team = await bench(specialist={"claims": [claim("A damaged item can be refunded", "d1")]})
    assert (await team.run(QUESTION, [TEXT])).result.answer == POLICY


async def test_an_agent_cannot_cite_a_memory_that_it_may_not_read(bench):
    team = await bench("agents: {clerk: {reads: {clearance: public}}}", specialist={"claims": [claim(POLICY, "m1")]})
    assert (await team.run(QUESTION, memories=[POLICY])).result.status == STATUS_ABSTAINED


async def test_neither_an_episode_nor_an_earlier_turn_is_evidence(bench):
    episode = {"text": POLICY, "kind": "episode", "source": "model", "task_id": "t0"}
    for team in (await bench(), await bench(specialist={"claims": [claim(POLICY, "m1")]})):
        run = await team.run(QUESTION, memories=[episode], turns=[(QUESTION, POLICY)])
        assert run.result.status == STATUS_ABSTAINED


@pytest.mark.parametrize(
    "prose",
    [
        f"{POLICY} You also get a voucher.",
        "A damaged item can be refunded within 3 days of delivery.",
        "A damaged item cannot be refunded.",
        "Delivery can be damaged within 30 days of an item.",
        "Yes.",
        "",
    ],
)
async def test_prose_that_goes_beyond_the_claims_is_replaced_by_them(bench, prose):
    run = await (await bench(WITH_A_WRITER, specialist=HONEST, synthesis={"answer": prose})).run(QUESTION, [TEXT])
    assert run.result.answer == POLICY


async def test_prose_that_keeps_to_the_claims_is_kept(bench):
    prose = "Within 30 days of delivery, a damaged item can be refunded."
    run = await (await bench(WITH_A_WRITER, specialist=HONEST, synthesis={"answer": prose})).run(QUESTION, [TEXT])
    assert run.result.answer == prose


async def test_a_planners_and_a_critics_words_stay_out_of_the_result(bench):
    parts = [{"question": QUESTION}, {"question": "Xyzzy, plugh!"}]
    team = await bench("route: team", planner={"parts": parts}, critic={"objections": []})
    result = (await team.run(QUESTION, [TEXT])).result
    assert result.caveats == ["No supported answer to part 2 of the plan"]
    assert "Xyzzy" not in str(result)


async def test_a_stated_preference_is_proposed_under_its_key_in_the_tasks_scope(bench):
    memories = [{"kind": "preference", "key": "contact", "text": "I prefer email."}]
    team = await bench(specialist={"claims": [claim(POLICY, "m1")], "memories": memories})
    run = await team.run(f"I prefer email. {QUESTION}", memories=[POLICY], user="ana", type="refund")
    episode, preference = run.remembered
    assert (episode.kind, episode.key, episode.derived_from, episode.task_id) == (KIND_EPISODE, "refund", ["m1"], "t1")
    assert (preference.kind, preference.key, preference.user) == (KIND_PREFERENCE, "contact", "ana")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("preference", "The user likes aisle seats."),
        ("preference", POLICY),
        ("procedure", POLICY),
        ("fact", "Un article endommagé peut être remboursé dans les 30 jours."),
    ],
)
@pytest.mark.parametrize("route", ["single", "team"])
async def test_a_proposal_that_the_input_does_not_support_is_not_remembered(bench, kind, text, route):
    reply = HONEST | {"answer": POLICY, "memories": [{"kind": kind, "key": "k", "text": text}]}
    team = await bench(specialist=reply, synthesis=reply)
    run = await team.run(QUESTION, [TEXT], route=route)
    assert [memory.kind for memory in run.remembered] == [KIND_EPISODE]
    assert (run.result.answer, run.gate("writeback_quality").score) == (POLICY, 0)


async def test_repeating_a_recalled_memory_proposes_nothing(bench):
    reply = {"claims": [claim(POLICY, "m1")], "memories": [{"kind": "fact", "key": "k", "text": POLICY}]}
    team = await bench(specialist=reply)
    run = await team.run(QUESTION, memories=[POLICY])
    assert [memory.kind for memory in run.remembered] == [KIND_EPISODE]
