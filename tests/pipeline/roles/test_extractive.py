import asyncio
import subprocess
import sys
import weakref

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.samples import two_hop
from veche_pipeline.steps.sources import sources_of
from veche_pipeline.teams.contract import Agent
from veche_schemas.v1.envelope_pb2 import Brief, Finding
from veche_schemas.v1.memory_pb2 import KIND_PREFERENCE
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED, STATUS_ESCALATED

HANDBOOK = """# Handbook

## Leave

Employees receive 25 days of paid leave per year. Unused days expire on 31 March.

## Expenses

- Meals are reimbursed up to 40 euros a day.
- Hotels are reimbursed up to 150 euros a night.

Can I bring my dog?
Only guide animals may enter the building.
"""
CRATES = [f"Crate {number} holds quinces." for number in (20, 12, 2, 3)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When do unused days expire?", "Unused days expire on 31 March."),
        ("What is the hotel limit?", "Hotels are reimbursed up to 150 euros a night."),
        ("How much vacation do employees get?", "Employees receive 25 days of paid leave per year."),
        ("Can I bring my dog?", "Only guide animals may enter the building."),
    ],
)
async def test_the_answer_is_the_sentence_that_gives_it(bench, question, answer, line_end):
    run = await (await bench()).run(question, [HANDBOOK.replace("\n", line_end)])
    assert (run.result.answer, run.quotes) == (answer, [answer])


@pytest.mark.parametrize(
    ("question", "text", "answer"),
    [
        ("Wann öffnet das Depot?", "Hinten gibt es Parkplätze. ", "Das Depot öffnet um sechs Uhr."),
        ("Где живёт Анна?", "Борис любит чай. ", "Анна живёт в Берлине."),
        ("仓库的经理是谁？", "停车场在大厅后面。", "仓库经理叫王芳。"),
        ("倉庫は何時に開きますか？", "駐車場はホールの裏です。", "倉庫は六時に開きます。"),
    ],
)
async def test_other_languages_are_answered_by_their_words(bench, question, text, answer):
    assert (await (await bench()).run(question, [text + answer])).result.answer == answer


@pytest.mark.parametrize(
    "question",
    ["Who is the chief executive?", "Where does Dora live?", "What does crate 9 hold?", "thanks", "What is it?"],
)
async def test_it_abstains_when_nothing_answers(bench, question):
    run = await (await bench()).run(question, [HANDBOOK, ""], memories=["Bob lives in Rome.", *CRATES])
    assert (run.result.status, run.quotes) == (STATUS_ABSTAINED, [])


async def test_a_number_in_the_question_picks_its_own_record(bench):
    assert (await (await bench()).run("What does crate 2 hold?", memories=CRATES)).quotes == ["Crate 2 holds quinces."]


@pytest.mark.parametrize("models_on", [True, False])
async def test_a_team_follows_a_lead_to_the_second_document(bench, words_only, models_on):
    team = await bench() if models_on else words_only
    for number in range(10):
        task, town = two_hop(number)
        run = await team.run(task.question, [{"title": d.title, "text": d.text} for d in task.documents], route="team")
        assert [intent for _, intent, _ in run.assignments] == ["investigate", "follow_up"]
        assert town in " ".join(run.quotes[:2])


async def test_both_hops_are_found_in_a_document_of_a_megabyte(bench):
    filler = [f"Report {n} says that the weather on the coast was calm and the sea was grey." for n in range(13_000)]
    filler[4000], filler[9000] = "The ferry Marigold was built by Halvorsen Yard.", "Halvorsen Yard lies in Eidsvik."
    run = await (await bench()).run(
        "Where is the yard that built the ferry Marigold?", [" ".join(filler)], route="team"
    )
    assert {filler[4000], filler[9000]} <= set(run.quotes)


async def test_a_stated_preference_is_proposed_in_the_users_own_words(bench):
    run = await (await bench()).run("I prefer replies by email. When do unused days expire?", [HANDBOOK], user="ana")
    assert [(found.kind, found.text) for found in run.remembered[1:]] == [
        (KIND_PREFERENCE, "I prefer replies by email.")
    ]


async def test_an_answer_does_not_depend_on_what_else_is_in_flight(bench):
    team = await bench()
    questions = ["What is the hotel limit?", "How much vacation do employees get?", "What may food cost?"] * 3
    alone = [(await team.run(question, [HANDBOOK])).result for question in questions[:3]]
    together = await asyncio.gather(*(team.run(question, [HANDBOOK]) for question in questions))
    assert [run.result for run in together] == alone * 3


PIECES = [
    "The depot ",
    "opens ",
    "Oslo ",
    "Ana Berg ",
    "order 7 ",
    "order 8 ",
    "not ",
    "is ",
    "six",
    ". ",
    "? ",
    "\n",
    "# ",
    "- ",
    "仓库",
    "。",
]
ODD_TEXT = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(
    derandomize=True, deadline=None, max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    question=ODD_TEXT.filter(str.strip),
    documents=st.lists(st.fixed_dictionaries({"title": st.sampled_from(["", *PIECES]), "text": ODD_TEXT}), max_size=4),
    route=st.sampled_from(["single", "team"]),
)
async def test_any_text_ends_in_a_result_whose_quotes_are_verbatim(words_only, question, documents, route):
    run = await words_only.run(question, documents, route=route)
    assert run.result.status in (STATUS_ANSWERED, STATUS_ABSTAINED, STATUS_ESCALATED)
    for evidence in (evidence for claim in run.result.claims for evidence in claim.evidence):
        assert evidence.quote in documents[int(evidence.ref[1:]) - 1]["text"]


def test_an_answer_does_not_depend_on_the_process(bench_dsn, tmp_path):
    program = """import asyncio, datetime, sys
from tests.pipeline.roles.bench import words_only_bench
from tests.support.samples import two_hop

async def main():
    now = datetime.datetime(2027, 3, 3, tzinfo=datetime.UTC)
    async with words_only_bench(postgres=sys.argv[1], data=sys.argv[2]) as bench:
        for task, _ in map(two_hop, range(10)):
            documents = [{"title": d.title, "text": d.text + end} for d in task.documents for end in ("", " Yes.")]
            print((await bench.run(task.question, documents, route="team", accepted_at=now)).sent)

asyncio.run(main())"""
    command = [sys.executable, "-c", program, bench_dsn, tmp_path]
    outputs = {
        subprocess.run(command, env={"PYTHONHASHSEED": seed}, capture_output=True, check=True).stdout for seed in "12"
    }
    assert len(outputs) == 1
    assert b"follow_up" in outputs.pop()


STORY = "Hello, my grinder came with order 7 last spring. Its burrs are blunt, and I am travelling through Oslo soon. "


async def test_a_story_does_not_drown_its_question(bench):
    hours = "The harbour depot opens at six."
    run = await (await bench()).run(f"{STORY * 3}When does the harbour depot open?", [hours])
    assert run.quotes == [hours]


@pytest.mark.parametrize(
    ("question", "other"),
    [
        ("When is the refund paid?", "The refund for order 8 is paid in May."),
        ("Where was it manufactured and assembled?", "The kettle was manufactured and assembled in Graz."),
    ],
)
async def test_a_question_is_not_parted_from_what_its_story_says_it_is_about(bench, question, other):
    assert not (await (await bench()).run(STORY * 3 + question, [other])).quotes


def test_steps_in_flight_share_a_documents_sentences_and_then_let_them_go():
    brief, agent = Brief(task={"documents": [{"id": "d1", "text": "One. Two."}]}), Agent(name="a")
    first, second = (sources_of(brief, agent, Finding())[0] for _ in range(2))
    assert first.sentences is second.sentences
    held = weakref.ref(first)
    del first, second
    assert held() is None
