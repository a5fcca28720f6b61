"""Redaction changes no verdict."""

import pytest

from tests.support.office import open_office, team_of
from tests.support.samples import task
from veche_schemas.v1.result_pb2 import STATUS_INVALID
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, TRUTH_UNKNOWN

WORDS = b"""@prefix : <http://example.org/db#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    :Reused a owl:Class . :old a owl:DatatypeProperty . :new a owl:DatatypeProperty ."""
FIRST, SECOND = (f"postgres://app:{password}@db.example/shop" for password in ("plum7", "fig42"))


@pytest.fixture
async def office(dsn, tmp_path):
    team = team_of(**{"db.ttl": WORDS, "db.swrl": b"old(?d, ?u) ^ new(?d, ?u) -> Reused(?d)"})
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        yield office


def rotation(id_, old, new, *asks):
    facts = [{"subject": "db", "predicate": "old", "value": old}, {"subject": "db", "predicate": "new", "value": new}]
    return task(id=id_, facts=facts, ask=list(asks))


async def test_equal_secrets_stay_equal_and_others_different_and_none_is_stored(office):
    asks = "Reused(db)", f'new(db, "{SECOND}")', f'new(db, "{FIRST}")'
    changed = await office.answer(rotation("a", FIRST, SECOND, *asks))
    assert [each.truth for each in changed.conclusions] == [TRUTH_UNKNOWN, TRUTH_TRUE, TRUTH_UNKNOWN]
    kept = await office.answer(rotation("b", FIRST, FIRST, *asks))
    assert [each.truth for each in kept.conclusions] == [TRUTH_TRUE, TRUTH_UNKNOWN, TRUTH_TRUE]
    stored = str(await office.everything_stored())
    assert not any(secret in stored or secret.encode().hex() in stored for secret in ("plum7", "fig42"))
    assert (await office.replay("a")).identical


async def test_a_marker_says_nothing_of_its_secret(office):
    one = await office.answer(rotation("a", FIRST, SECOND, "old(db, ?u)"))
    other = await office.answer(rotation("b", SECOND, FIRST, "old(db, ?u)"))
    assert one.conclusions == other.conclusions


async def test_a_task_is_refused_only_if_its_verdict_needs_the_secret_itself(office):
    around = await office.answer(rotation("a", FIRST, SECOND, 'new(db, ?u) ^ swrlb:startsWith(?u, "postgres")'))
    assert around.conclusions[0].truth == TRUTH_TRUE
    inside = await office.answer(rotation("b", FIRST, SECOND, "new(db, ?u) ^ swrlb:stringLength(?n, ?u)"))
    assert (inside.status, inside.error.field) == (STATUS_INVALID, "facts[0].value")


async def test_a_secret_cannot_be_stored_as_a_name(office):
    def named(name):
        return [{"subject": name, "predicate": "a", "object": "Reused"}]

    refused = await office.answer(task(id="a", facts=named(FIRST), ask=["Reused(?d)"]))
    assert (refused.status, refused.error.field) == (STATUS_INVALID, "facts[0].subject")
    await office.remember("m", "This one was reused.", facts=named(FIRST))
    stored = str(await office.everything_stored())
    assert not any(secret in stored for secret in ("plum7", b"plum7".hex()))
    arn = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop-Xy12Zw"
    assert not (await office.answer(task(id="b", facts=named(arn), ask=["Reused(?d)"]))).HasField("error")


SCANNER = b"""from veche_pipeline.tools import Observation, inspector, link, value
@inspector
def scan(task):
    copied = [value("db", "new", document.text) for document in task.documents]
    yield Observation(facts=[link("db", "a", "Reused"), *copied] if task.type == "live" else [])
"""


async def test_a_secret_that_the_rules_need_only_with_an_inspectors_facts_is_noticed(dsn, tmp_path):
    rule = b'Reused(?d) ^ new(?d, ?u) ^ swrlb:contains(?u, "plum") -> violation(?d, "a weak password")'
    team = team_of("agents: {scanner: {tools: [scan]}}", **{"db.ttl": WORDS, "db.swrl": rule, "tools.py": SCANNER})
    in_a_fact = {"facts": [{"subject": "db", "predicate": "new", "value": FIRST}], "ask": ["Reused(db)"]}
    in_a_document = {"documents": [{"text": FIRST}], "ask": ["Reused(db)"]}
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        for fields, field in [(in_a_fact, "facts[0].value"), (in_a_document, "documents")]:
            refused = await office.answer(task(id="a", type="live", **fields))
            assert (refused.status, refused.error.field) == (STATUS_INVALID, field)
        assert not (await office.answer(task(id="b", **in_a_fact))).HasField("error")
