"""From an event in JSON to its task."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.events import claim, team_with, triples
from veche_pipeline.teams.inputs.individuals import individual_for, item_name
from veche_pipeline.teams.inputs.mapping import InvalidEvent
from veche_schemas.errors import CannotStart, Invalid


async def task_of(event, **keys):
    input_ = team_with(**keys).input("claims")
    return input_.task(await input_.decode(event.encode() if isinstance(event, str) else json.dumps(event).encode()))


async def values_of(property_, field, written):
    task = await task_of(f'{{"claimId": "c", "x": {written}}}', facts={property_: field})
    return [value for _, _, value in triples(task)[1:]]


async def test_named_fields_become_facts_and_others_are_ignored():
    task = await task_of(claim("c1", 20, 0.1, unnamed={"deep": [None]}))
    assert (task.tenant, task.id, task.origin.input) == ("acme", "c1", "claims")
    assert triples(task) == [
        ("c1", "a", "Claim"),
        ("c1", "filedBy", "e7"),
        ("c1", "line", "c1.line[1]"),
        ("c1.line[1]", "a", "Line"),
        ("c1.line[1]", "amount", 20),
        ("c1", "line", "c1.line[2]"),
        ("c1.line[2]", "a", "Line"),
        ("c1.line[2]", "amount", 0.1),
    ]


async def test_an_event_gives_the_tasks_scope_question_and_documents_but_no_trust():
    event = claim(
        7, org="north", who=12, text="Why?", files=["One.", {"title": "T", "text": "Two.", "source": "operator"}]
    )
    keys = {"user": {"from": "who", "prefix": "u"}, "question": "text", "documents": "files", "prefix": "claim-"}
    task = await task_of(event, tenant="", tenant_from="org", **keys)
    assert (task.tenant, task.id, task.user, task.question) == ("north", "claim-7", "u12", "Why?")
    assert [(each.title, each.text, each.source) for each in task.documents] == [("", "One.", 0), ("T", "Two.", 0)]


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"employee": {"ID": "e7"}}, "employee.id"),
        ({"employee": None}, "employee.id"),
        ({"employee": {"id": " "}}, "employee.id"),
        ({"approver": "e1"}, "approver.id"),  # Optional, but its shape has changed.
        ({"lines": None}, "lines"),
        ({"lines": [{"amount": 1}, {"sum": 900}]}, "lines[1].amount"),
        ({"lines": [{"amount": "1,50"}]}, "lines[0].amount"),
        ({"lines": [{"amount": True}]}, "lines[0].amount"),
        ({"lines": [{"amount": float("nan")}]}, "lines[0].amount"),
        ({"lines": [{"amount": {"value": 1}}]}, "lines[0].amount"),
        ({"lines": [None]}, "lines[0]"),
        ({"lines": [5]}, "lines[0]"),
        ({"lines": [{}] * 100_001}, "lines"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
async def test_an_event_that_does_not_fit_names_its_path_and_keeps_its_id(change, path):
    with pytest.raises(InvalidEvent) as raised:
        await task_of(claim("c1", 5) | change)
    assert (raised.value.error.field, raised.value.tenant, raised.value.id) == (path, "acme", "c1")


@pytest.mark.parametrize("id_", [None, "", True, ["c"], "c" * 5000, "\ud800"], ids=lambda each: ascii(each)[:9])
async def test_an_event_without_a_usable_id_has_none_to_answer_to(id_):
    with pytest.raises(InvalidEvent) as raised:
        await task_of(claim(id_, 5))
    assert (raised.value.error.field, raised.value.id) == ("claimId", "")


@pytest.mark.parametrize(
    ("property_", "field", "written", "values"),
    [
        ("amount", "x", '"12.50"', [12.5]),
        ("amount", "x", "12345678901234567.89", ["12345678901234567.89"]),
        ("grade", "x", "9007199254740993", ["9007199254740993"]),
        ("note", "x", "[7, true]", ["7", "true"]),
        ("note", "x", "[]", []),
        ("urgent", "x", "1", [True]),
        ("filedOn", {"from": "x", "unit": "days"}, "20820", ["2027-01-02"]),
        ("filedAt", {"from": "x", "unit": "milliseconds"}, "1798884000000", ["2027-01-02T10:00:00+00:00"]),
        ("filedBy", "x", '[7, "7", 7.0, " 7 "]', ["7"] * 4),
        ("amount", "sum(x[*].n)", '[{"n": 0.1}, {"n": 0.2}]', [0.3]),
        ("note", "x[?n > `0.1`].k", '[{"n": 0.1, "k": "a"}, {"n": 0.2, "k": "b"}]', ["b"]),
        ("note", "x.k || 'none'", "{}", ["none"]),
        ("note", "x.k || x", '"a"', ["a"]),
        ("note", "x[1:].k", '[{"k": "a"}, {"k": "b"}]', ["b"]),
        ("note", {"from": "x.y[*].k", "optional": True}, "{}", []),
    ],
)
async def test_values_are_exact_and_take_the_ontologys_type(property_, field, written, values):
    assert [
        str(each).replace("Z", "+00:00") if isinstance(each, str) else each
        for each in await values_of(property_, field, written)
    ] == values


@pytest.mark.parametrize(
    ("property_", "field", "written", "cause"),
    [
        ("amount", "sum(x[*].n)", '[{"n": 1}, {"m": 900}]', "an item has no `n`"),
        ("note", "x[?kind == 'meal'].k", '[{"k": "a"}]', "an item has no `kind`"),
        ("filedAt", "x", "1798884000", "needs a `unit`"),
        ("filedOn", "x", '"02/01/2027"', "date"),
        ("grade", "x", "1.5", "integer"),
        ("amount", "x", "-Infinity", "is infinite"),
        ("amount", "x", '"-INF"', "is infinite"),
        ("amount", "x", '1, "x": 900', "given twice"),
        ("amount", "x", "[" * 100_000, "nested too deeply"),
        ("amount", "x", "1e999999999", "must lie between"),
    ],
    ids=lambda each: each[:12],
)
async def test_nothing_is_guessed_or_passed_over(property_, field, written, cause):
    with pytest.raises(Invalid, match=cause):
        await values_of(property_, field, written)


@pytest.mark.parametrize(
    ("path", "written", "cause"),
    [
        ("x[*].k", '{"k": "a"}', "expected a list"),
        ("x[].k", '"a"', "expected a list"),
        ("x[0]", '"a"', "expected a list"),
        ("x[?n > `1`].k", '{"n": 2, "k": "a"}', "expected a list"),
        ('x."the-k"', '"a"', "expected an object"),
        ("x.*", '["a"]', "expected an object"),
        ("x[?contains(tags, 'hot')].k", '[{"tags": ["hot"], "k": "a"}, {"k": "b"}]', "an item has nothing"),
    ],
)
async def test_an_optional_field_of_another_shape_does_not_pass_for_missing(path, written, cause):
    with pytest.raises(Invalid, match=cause):
        await values_of("note", {"from": path, "optional": True}, written)


VOCABULARY = team_with().ontology.vocabulary
IDS = st.lists(
    st.sampled_from([*"a:<>?[]%1._#/", "boss", "%3A", "urn:", ".line[1]", "https://example.org/claims#"]),
    min_size=1,
    max_size=4,
).map("".join)


@settings(max_examples=300, derandomize=True)
@given(st.sets(IDS, min_size=2, max_size=30))
def test_no_id_stands_for_another_or_for_an_item(ids):
    names = [VOCABULARY.individuals.resolve(individual_for(each, VOCABULARY)) for each in ids | {"boss"}]
    assert len({*names, item_name("a", "line", 1)}) == len(names) + 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"class": "Clam"}, "did you mean Claim"),
        ({"facts": {"line": {"from": "lines", "facts": {"amont": "amount"}}}}, "did you mean amount"),
        ({"facts": {"amount": {"from": "x", "class": "Line"}}}, "is a data property"),
        ({"facts": {"amount": {"from": "x", "unit": "days"}}}, "`unit` needs"),
        ({"id": "claim-id"}, "double quotes"),
        ({"tenant_from": "org"}, "either `tenant`"),
        ({"topic": "claims", "results": "claims"}, "every reply would be read as an event"),
        ({"format": "avro", "schema": "claim.avsc"}, "no such file"),
        ({"output": {}}, "nothing would be decided"),
    ],
)
def test_a_mapping_that_cannot_work_stops_the_team_at_its_line(keys, cause):
    with pytest.raises(CannotStart, match=rf"team\.yaml:\d+.*{cause}"):
        team_with(**keys)
