import errno
import os

import pytest

from veche_consumers.cli.memory.documents import documents_at
from veche_consumers.cli.memory.files import read_memories
from veche_schemas.errors import CannotStart

DEFAULTS = {"tenant": "acme", "kind": "fact", "source": "operator"}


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
        ("text,usr\nTea,ana\n", "utf-8", "meant as `user`"),
        ("text,Expiry date\nTea,2026-03-21\n", "utf-8", "meant as `expires_at`"),
        ('text\n"Tea\nCake\n', "utf-8", "line 2: a quote"),
        ("text\n", "utf-16", "UTF-8"),
    ],
)
def test_a_csv_file_that_cannot_be_read_says_why(tmp_path, content, encoding, cause):
    with pytest.raises(CannotStart, match=cause):
        read(tmp_path, "notes.csv", content, encoding=encoding)


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\ntext;certainty\nTea.;0,8\n",
        'Notes of March; by Ana; final\n,\ntext,certainty\nTea.,"0,8"\n',
        ",text,,certainty,,\n0,Tea.,,80%\n",
        "Text|Checked by|Certainty\nTea.|Ana|.8||\nText|Checked by|Certainty\n",
    ],
)
def test_what_a_spreadsheet_adds_changes_nothing(tmp_path, content):
    (row,) = read(tmp_path, "notes.csv", content)
    assert (row.memory.text, row.memory.certainty) == ("Tea.", 0.8)


def test_a_column_that_is_not_read_is_named(tmp_path, capfd):
    read(tmp_path, "notes.csv", "text,Checked by,\nTea.,Ana,\n")
    assert "were not read: `Checked by`." in " ".join(capfd.readouterr().err.split())


@pytest.mark.parametrize(
    "cell",
    [
        "21 March 2026",
        "2026/03/21",
        "Mar 21st, 2026",
        "21/03/2026",
        "3/21/2026",
        "21.03.26",
        "3/21/26",
        "21. 3. 2026",
        "Sat 21/03/2026",
        "21-Mar-26",
        "2026年3月21日",
    ],
)
def test_a_date_may_be_written_in_any_clear_way(tmp_path, cell):
    (row,) = read(tmp_path, "notes.csv", f"text;observed at\nTea.;{cell}\n")
    assert row.memory.observed_at.ToJsonString() == "2026-03-21T00:00:00Z"


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("03/04/2026", "day or the month"),
        ("Fri 03/04/2026", "day or the month"),
        ("09:30 03/04/2026", "day or the month"),
        ("03 04 2026", "day or the month"),
        ("21/03/26", "which number is the year"),
        ("March 2026", "lacks its day"),
        ("46102", "not a date"),
        ("2026-21-03", "not a date"),
        ("2026-03-21 09:00 IST", "not a date"),
    ],
)
def test_an_unclear_date_is_refused(tmp_path, cell, cause):
    (row,) = read(tmp_path, "notes.csv", f"text,expires_at\nTea.,{cell}\n")
    assert (row.error.line, row.error.field) == (2, "expires_at")
    assert cause in row.error.message


@pytest.mark.parametrize(("other", "day"), [("21/04/2026", "2026-04-03"), ("04/21/2026", "2026-03-04")])
def test_the_other_dates_of_a_column_tell_its_order(tmp_path, other, day):
    row, _ = read(tmp_path, "notes.csv", f"text,observed_at\nTea.,03/04/2026 2:30 PM\nCake.,{other}\n")
    assert row.memory.observed_at.ToJsonString() == f"{day}T14:30:00Z"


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
        documents_at(tmp_path)
