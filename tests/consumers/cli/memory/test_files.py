import errno
import os

import pytest

from veche_consumers.cli.memory.files import read_memories
from veche_schemas.errors import CannotStart

DEFAULTS = {"tenant": "acme", "kind": "fact", "source": "operator"}
GUIDE = """---
title: Guide
---
# Refunds

They take ten days,
or five by card.
## Scripts
```sh
# not a heading

refund --all
```

***
"""


def read(tmp_path, name, content, encoding="utf-8", newline="\n"):
    (tmp_path / name).write_text(content, encoding=encoding, newline=newline)
    return read_memories(tmp_path / name, DEFAULTS)


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}, {"newline": "\r"}])
def test_csv_is_read_as_a_spreadsheet_saves_it(tmp_path, saved):
    content = 'Id, Text,Tags,Kind,\n\na,"Tea, then\ncake.",x; y,,\n,,,,\nb,Café at four.,,Preference,\n'
    first, second = read(tmp_path, "notes.CSV", content, **saved)
    assert (first.line, first.memory.text, first.memory.tags) == (3, "Tea, then\ncake.", ["x", "y"])
    assert (second.line, second.memory.text, second.memory.kind, second.memory.tenant) == (
        6,
        "Café at four.",
        1,
        "acme",
    )


@pytest.mark.parametrize("separator", [";", "\t"])
def test_the_header_tells_the_separator(tmp_path, separator):
    (row,) = read(tmp_path, "notes.csv", f"id{separator}text\na{separator}Tea, cake, and more.\n")
    assert row.memory.text == "Tea, cake, and more."


def test_a_column_may_be_headed_in_words(tmp_path):
    (row,) = read(tmp_path, "notes.tsv", "Text\tDerived From\nTea.\ta; b\n")
    assert row.memory.derived_from == ["a", "b"]


def test_a_bad_row_names_its_line_and_the_others_go_on(tmp_path):
    rows = read(
        tmp_path, "notes.csv", "text,kind\nTea, then cake,fact\nTea,fcat\nCafé,fact\nTea,fact\n", encoding="latin-1"
    )
    assert [(row.line, row.error and row.error.field) for row in rows] == [(2, ""), (3, "kind"), (4, "text"), (5, None)]


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [
        ("id,note\na,Tea\n", "utf-8", "`text` among"),
        ("Notes of March\n\nid,text\na,Tea\n", "utf-8", "title above"),
        ('text\n"Tea\nCake\n', "utf-8", "line 2: a quote"),
        ("text\n", "utf-16", "UTF-8"),
    ],
)
def test_a_csv_file_that_cannot_be_read_says_why(tmp_path, content, encoding, cause):
    with pytest.raises(CannotStart, match=cause):
        read(tmp_path, "notes.csv", content, encoding=encoding)


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_markdown_gives_each_passage_under_its_heading(tmp_path, saved):
    assert [(row.line, row.memory.text) for row in read(tmp_path, "guide.md", GUIDE, **saved)] == [
        (6, "Refunds\nThey take ten days,\nor five by card."),
        (9, "Scripts\n```sh\n# not a heading\n\nrefund --all\n```"),
    ]


def test_a_long_paragraph_is_cut_between_sentences_and_loses_none(tmp_path):
    text = " ".join(f"Sentence {n} is here." for n in range(300))
    passages = [row.memory.text for row in read(tmp_path, "long.txt", text)]
    assert " ".join(passages) == text
    assert max(map(len, passages)) <= 1001


def test_an_underlined_heading_is_a_heading(tmp_path):
    (passage,) = read(tmp_path, "travel.md", "Flights\n=======\n\nBook economy.\n")
    assert passage.memory.text == "Flights\nBook economy."


def test_a_folder_that_cannot_be_listed_is_named_and_not_passed_over(tmp_path, monkeypatch):
    (tmp_path / "open.md").write_text("Book economy.")
    (tmp_path / "closed").mkdir()
    scandir = os.scandir

    def as_another_user(folder):
        if str(folder).endswith("closed"):
            raise PermissionError(errno.EACCES, "Permission denied", folder)
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", as_another_user)
    with pytest.raises(CannotStart, match="closed: Permission denied"):
        read_memories(tmp_path, DEFAULTS)
