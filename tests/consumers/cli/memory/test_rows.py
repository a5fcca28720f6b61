"""`veche memory add --input`, with the team of the example."""

import json
from pathlib import Path

import pytest

from tests.consumers.cli.memory.test_commands import ACME, memory  # noqa: F401
from veche_consumers.cli.memory import rows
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
