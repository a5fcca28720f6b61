"""Seeded damage to good input. Each parser of ours must read it or refuse it with its own kind of error."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

from veche_consumers.cli.memory.files import read_memories
from veche_pipeline.teams.bundled.review_inspectors.inspectors import INSPECTORS
from veche_pipeline.teams.team import BUNDLED, Team, load_team
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.v1.task_pb2 import Document, Task

ROUNDS = int(os.environ.get("VECHE_TEST_FUZZ_ROUNDS", 150))
SPLINTERS = [
    *"()[]{}^?,:;\"'#@<>\\-+|&*!\n\r\t \0\ufeff“é倉",
    "->",
    "not ",
    "@@",
    "1e999",
    "9" * 5000,
    "null",
    "^^xsd:date",
]


def damaged(text, rounds=ROUNDS):
    chance, tokens = random.Random(1), re.findall(r"\w+|\W", text)
    for _ in range(rounds):
        copy = tokens.copy()
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(copy) + 1)
            copy[at : at + chance.choice((0, 1, 1, 5))] = chance.choices(
                chance.choice((SPLINTERS, tokens)), k=chance.randint(0, 2)
            )
        yield "".join(copy)


@pytest.fixture(scope="module")
def support():
    return load_team(BUNDLED / "support")


@pytest.mark.parametrize("name", ["support.swrl", "support.ttl", "team.yaml"])
def test_a_damaged_team_loads_or_names_a_file(support, name):
    refusals = []
    for text in damaged(support.files[name].decode(), ROUNDS // 3):
        try:
            Team.from_files("damaged", {**support.files, name: text.encode()})
        except CannotStart as refusal:
            refusals.append(str(refusal))
    assert refusals
    assert [each for each in refusals if not any(file in each for file in support.files)] == []


def test_a_damaged_ask_is_answered_or_refused(support):
    knowledge, answered = support.ontology.knowledge(), 0
    ask = 'amount(?t, ?a) ^ swrlb:add(?b, ?a, 1.5) ^ not Late(?t) ^ swrlb:lessThan(?b, 9) -> priority(?t, "high")'
    for text in damaged(ask, 10 * ROUNDS):
        with suppress(Failure):
            answered += len(knowledge.decide([], [text]).conclusions)
    assert 0 < answered < 10 * ROUNDS


def test_damaged_code_and_diffs_are_quoted_truly():
    samples = (BUNDLED / "review" / "tasks.jsonl").read_text().splitlines()
    for document in (document for line in samples for document in json.loads(line)["documents"]):
        for text in damaged(document["text"]):
            task = Task(documents=[Document(**document | {"text": text})])
            with suppress(Failure):
                assert all(seen.quote in text for inspector in INSPECTORS for seen in inspector.function(task))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.csv", 'id,tenant,kind,source,text,tags,observed_at\nm1,acme,fact,user,"Six, sharp.",a;b,2027-03-01\n'),
        (
            "notes.md",
            "---\ntitle: Hours\n---\n# Depot\n\nIt opens at six.\n\n```sh\n# no heading\n```\n## Parking\nNone.\n",
        ),
    ],
)
def test_a_damaged_memory_file_gives_records_or_errors(tmp_path, name, text):
    records = []
    for content in damaged(text):
        (tmp_path / name).write_text(content)
        with suppress(CannotStart):
            records += read_memories(tmp_path / name, {"tenant": "acme"})
    assert records
    assert all(record.error.message for record in records if record.error)
