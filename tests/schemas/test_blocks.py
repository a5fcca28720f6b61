"""A file gives the same records wherever it is cut into blocks."""

import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from veche_schemas import records
from veche_schemas.files import text_blocks
from veche_schemas.records import DECODER, objects_in

RECORDS = [{"n": n, "text": "Größe\n" * n, "inner": [{"n": None}]} for n in range(4)]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
FILES = {
    "lines": "\ufeff" + "\r\nnull\r\n".join(LINES),
    "indented": json.dumps(RECORDS, indent=2),
    "unindented": json.dumps(RECORDS, indent=0),
    "broken": "\n".join([LINES[0], LINES[1][:-9], LINES[2], "oops", LINES[3], LINES[3][:20]]),
}


def read(blocks):
    return [*objects_in(text_blocks(blocks, Path("events")), DECODER, skip_nulls=True)]


@pytest.mark.parametrize("name", FILES)
def test_records_lines_and_errors_do_not_depend_on_the_cuts(name):
    content, chance = FILES[name].encode(), random.Random(0)
    whole = read([content])
    assert [record for _, record in whole if isinstance(record, dict)][-1] == RECORDS[-1]
    for _ in range(100):
        cuts = [0, *sorted(chance.sample(range(8, len(content)), chance.choice([1, 5, 100]))), len(content)]
        assert read(content[start:end] for start, end in pairwise(cuts)) == whole


def test_a_broken_record_does_not_make_it_read_the_whole_file(monkeypatch):
    monkeypatch.setattr(records, "_LONGEST_CUT_RECORD", 100)
    blocks = iter(['{"a": oops}\n', *['{"a": 1}\n'] * 1000])
    found = objects_in(blocks, DECODER)
    assert ("line 1 column 7" in next(found)[1].message, next(found)) == (True, (2, {"a": 1}))
    assert len([*blocks]) > 980
