import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.json_form import from_dict, to_dict
from veche_schemas.records import read_records
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.task_pb2 import Task

RECORDS = [
    {"id": "1", "tenant": "acme", "question": "Größe?\u2028", "route": "team", "deadline": "2027-03-01T00:00:00Z"},
    {"id": "2", "tenant": "acme", "ask": ["A(x)"], "facts": [{"subject": "x", "predicate": "p", "value": 1.5}]},
]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


def read(tmp_path, content):
    (tmp_path / "tasks").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [*read_records(tmp_path / "tasks", Task)]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n",
        "\r".join(LINES),
        ",\n\n  ".join(LINES),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=0) for record in RECORDS),
        "\n".join(LINES).replace('"tenant"', '"Tenant"').replace('"team"', '"ROUTE_TEAM"').replace('"1"', "1"),
        "\n".join(LINES).replace("T00:00:00Z", "").replace('["A(x)"]', '"A(x)"').replace('"team"', '"Team "'),
        "\n".join(LINES).replace("T00:00:00Z", " 01:00+01:00").replace('"id"', '"user": null, "id"'),
        "\n".join(LINES).replace("T00:00:00Z", " 00:00:00 UTC"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert [task for _, task in read(tmp_path, content)] == [from_dict(record, Task) for record in RECORDS]


@pytest.mark.parametrize(
    ("bad", "field", "hint"),
    [
        (b'{"id": "x", "tenant": "acme",', "", "not valid JSON"),
        (b"tenant,question", "", "object in braces"),
        (b'{"qestion": "Why?"}', "qestion", "did you mean question?"),
        (b'{"route": "fastest"}', "route", "rules, single, team"),
        (b'{"deadline": "01/02/2027"}', "deadline", "2027-03-01"),
        (b'{"deadline": 1801011200000}', "deadline", "2027-03-01"),
        (b'{"route": -1}', "route", "rules, single, team"),
        (b'{"documents": [{}, {"text": ["a"]}]}', "documents[1].text", "text"),
        (b'{"question": "half \\ud83d"}', "question", "half"),
        (b'{"question": "caf\xe9"}', "question", "UTF-8"),
        (b'{"tenant": "a", "tenant": "b"}', "", "twice"),
        (b'{"facts": [{"value": 9007199254740993}]}', "facts[0].value", "quotes"),
        (b'{"facts": [{"value": 99.99999999999999999}]}', "facts[0].value", "quotes"),
        (b'{"facts": [{"value": 1e-99999999999999999999999}]}', "facts[0].value", "quotes"),
        (b'{"facts": [{"value": NaN}]}', "facts[0].value", "finite"),
        (b'{"ask": ' + b"[" * 100_000, "", "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_record_names_its_line_and_field_and_the_others_go_on(tmp_path, bad, field, hint):
    first, (_, error), last = read(tmp_path, b"\n".join([LINES[0].encode(), b"", bad, LINES[1].encode()]))
    assert (first[1].id, last[1].id, last[0]) == ("1", "2", 4)
    assert (error.line, error.field) == (3, field)
    assert hint in error.message


@pytest.mark.parametrize("written", [b"0.1", b"0.100000000000000000000", b"1E-1", b"0.10000000000000001"])
def test_a_number_that_a_double_holds_may_be_written_at_any_length(tmp_path, written):
    ((_, record),) = read(tmp_path, b'{"facts": [{"value": %s}]}' % written)
    assert record.facts[0].value.number_value == 0.1


@pytest.mark.parametrize("field", ["route", "deadline", "id"])
def test_no_depth_of_nesting_crashes_the_reader(tmp_path, field):
    depths = range(sys.getrecursionlimit() - 200, sys.getrecursionlimit())
    records = read(tmp_path, "\n".join(f'{{"{field}": {"[" * depth}{"]" * depth}}}' for depth in depths))
    assert [type(record) for _, record in records] == [Error] * 200


def test_a_broken_element_of_an_indented_array_costs_only_itself(tmp_path):
    (_, error), (_, task) = read(tmp_path, json.dumps(RECORDS, indent=2).replace('"team"', "team"))
    assert (error.line, task.id) == (2, "2")


def test_a_file_that_is_not_utf8_is_refused_by_name(tmp_path):
    with pytest.raises(CannotStart, match="UTF-8"):
        read(tmp_path, LINES[0].encode("utf-16"))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*'{}[]",:\n \\', '"id"', '"facts"', '"value"', "1e999", "null", "\\ud800", "é"])))
def test_any_text_gives_tasks_and_errors(tmp_path_factory, pieces):
    for line, record in read(tmp_path_factory.getbasetemp(), "".join(pieces)):
        assert isinstance(record, Task) or (isinstance(record, Error) and record.line == line and record.message)


NAMES = st.sampled_from(["id", "facts", "value", "documents", "source", "deadline", "ask", "route"])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(
        NAMES,
        st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=6),
        max_size=3,
    )
)
def test_any_json_is_refused_or_survives_a_round_trip(record):
    try:
        task = from_dict(record, Task)
    except Invalid:
        return
    assert from_dict(to_dict(task), Task) == task


@pytest.mark.parametrize("code", ["import veche_schemas.client", "from veche_consumers.cli import build; build([])"])
def test_the_client_and_the_help_load_no_heavy_library(code):
    listing = subprocess.check_output([sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"], text=True)
    assert not {"asyncpg", "faststream", "numpy", "onnxruntime", "openai", "owlready2", "rdflib"} & {*listing.split()}
