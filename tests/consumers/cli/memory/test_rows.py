"""`veche memory add --input`, with the team of the example."""

import json
from pathlib import Path

import pytest

from tests.consumers.cli.memory.test_commands import ACME, memory  # noqa: F401
from tests.pipeline.memory.changes.table import person, team_with
from veche_consumers.cli.memory import rows
from veche_consumers.cli.teams.versions import activate, drop_rows
from veche_consumers.diagnosis.findings import CheckWarning
from veche_consumers.diagnosis.inputs import check_rows
from veche_consumers.settings import Settings, read
from veche_schemas.errors import CannotStart

TEAM = Path(__file__).parents[4] / "examples/claims/expenses"
CHANGES = TEAM / "events/staff.jsonl"
STAFF = "--team", TEAM, "--input", "staff"


@pytest.fixture
def command(memory):  # noqa: F811
    return memory


async def test_a_file_leaves_the_table_as_it_ends_and_adding_it_again_changes_nothing(command, monkeypatch):
    monkeypatch.setattr(rows, "PAGE", 2)
    receipts = await command("add", CHANGES, *STAFF, "--json")
    assert [each["status"].removeprefix("MEMORY_STATUS_") for each in receipts] == [*["ACTIVE"] * 4, "SUPERSEDED"]

    assert "5 records: 5 duplicate." in await command("add", CHANGES, *STAFF)
    assert {each["source_ref"]: each["text"] for each in await command("list", *ACME, "--json")} == {
        "staff.jsonl:1": "Employee(kim), grade(kim, 3), spendingLimit(kim, 500)",
        "staff.jsonl:4": "Employee(lee), grade(lee, 6), spendingLimit(lee, 750)",
    }


async def test_of_a_long_file_only_the_bad_lines_are_shown(command, tmp_path):
    row = {"grade": 1, "spending_limit": 5}
    lines = [json.dumps({"op": "c", "after": row | {"login": f"e{n % 50}"}}) for n in range(100)]
    lines[59], lines[69] = lines[59][:30], lines[69].replace("grade", "rank")
    (tmp_path / "staff.jsonl").write_text("\n".join(lines))

    shown = await command("add", tmp_path / "staff.jsonl", *STAFF, status=1)

    assert "line 60: not valid JSON" in shown
    assert "line 70: grade: is missing" in shown
    assert "unchanged" not in shown
    assert shown.endswith("100 records: 50 active, 48 duplicate, 2 invalid.")


@pytest.mark.parametrize(
    ("words", "advice"),
    [((*STAFF, *ACME), "--tenant does not go with --input"), (("--team", TEAM, "--input", "claims"), "veche run")],
)
async def test_options_that_would_be_ignored_are_refused(command, words, advice):
    with pytest.raises(CannotStart, match=advice):
        await command("add", CHANGES, *words)


@pytest.fixture
def plain(tmp_path):
    """The words that add a file of two plain rows."""
    for name, content in team_with(format="json", owner="code").files.items():
        (tmp_path / "people").mkdir(exist_ok=True)
        (tmp_path / "people" / name).write_bytes(content)
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps(person(code, 3)) for code in ("ana", "bo")))
    return "add", tmp_path / "rows.jsonl", "--team", tmp_path / "people", "--input", "staff"


async def test_a_file_of_plain_rows_stores_an_erased_one_only_if_it_is_said_to_be_later(command, plain):
    await command(*plain)
    await command("forget", *ACME, "--user", "ana", "--yes")

    assert "1 refused" in (shown := await command(*plain))
    assert "line 1: An erasure covers it" in shown
    assert "erased after the time" in await command(*plain, "--as-of", "2020-01-01")
    assert [each["text"] for each in await command("list", *ACME, "--json")] == ["level(bo, 3)"]

    assert "1 active" in await command(*plain, "--as-of", "now")
    assert "2 duplicate" in await command(*plain)


async def test_the_rows_of_a_renamed_input_are_pointed_out_until_they_are_dropped(command, plain, capfd, monkeypatch):
    monkeypatch.setenv("PATH", "")  # Without Java, HermiT is left out.
    folder = plain[3]
    await activate(str(folder))
    await command(*plain)
    assert await check_rows(read(Settings))
    with pytest.raises(CannotStart, match="still has the input staff"):
        await drop_rows("staff")

    (folder / "team.yaml").write_text((folder / "team.yaml").read_text().replace("staff:", "people:"))
    await activate(str(folder))
    assert "no longer has: 2." in (warning := capfd.readouterr().err)
    assert "`veche team drop-rows staff`" in warning
    await command(*plain[:-1], "people")
    with pytest.raises(CheckWarning, match="from the input staff"):
        await check_rows(read(Settings))

    await drop_rows("staff")
    assert "no longer in force: 2" in capfd.readouterr().out
    assert [each["row"]["input"] for each in await command("list", *ACME, "--json")] == ["people"] * 2
    assert await check_rows(read(Settings))
    with pytest.raises(CannotStart, match="No row"):
        await drop_rows("staff")
