"""The commands, from their words to their output, in this process."""

import json

import pytest

from veche_consumers.cli import build
from veche_schemas.errors import CannotStart

NOTES = [
    {"id": "hours", "text": "The depot opens at six. [red]\x1b[2J"},
    {"id": "guess", "text": "The depot has a new roof.", "source": "web"},
    {"id": "tea", "text": "Ana likes tea.", "user": "ana"},
    {"id": "typo", "txt": "Oops."},
]
ACME = ("--tenant", "acme")


@pytest.fixture
def memory(dsn, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    monkeypatch.setenv("VECHE_DATA", str(tmp_path))

    async def run(*words, status=0):
        words = ["memory", *map(str, words)]
        assert await build(words).run_async(words, exit_on_error=False, result_action="return_value") == status
        printed = capfd.readouterr().out
        return [json.loads(line) for line in printed.splitlines()] if "--json" in words else " ".join(printed.split())

    return run


@pytest.fixture
async def added(memory, tmp_path):
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, NOTES)))
    return await memory(
        "add", tmp_path / "notes.jsonl", *ACME, "--kind", "fact", "--source", "operator", "--json", status=1
    )


async def listed(memory, *options):
    return [each["id"] for each in await memory("list", *ACME, *options, "--json")]


async def test_add_and_select_give_one_line_for_each_record(memory, added, tmp_path):
    assert [line["status"].removeprefix("MEMORY_STATUS_") for line in added] == [
        "ACTIVE",
        "PENDING",
        "ACTIVE",
        "REFUSED",
    ]
    assert (added[3]["id"], added[3]["error"]["line"], added[3]["error"]["field"]) == ("typo", 4, "txt")
    (tmp_path / "tasks").write_text('{"tenant": "acme", "question": "When does the depot open?"}\n{"question": "?"}')
    found, invalid = await memory("select", tmp_path / "tasks", "--json", status=1)
    assert ([each["id"] for each in found["included"]], invalid["error"]["field"]) == (["hours"], "tenant")
    drawn = await memory("select", tmp_path / "tasks", status=1)
    assert "Left out (pending): guess" in drawn
    assert "[red]\ufffd[2J" in drawn


async def test_a_person_reviews_corrects_and_goes_back(memory, added):
    assert "Facts from the web wait for review." in await memory("review", *ACME)
    await memory("approve", "guess", "missing", *ACME, "--by", "olga", "--why", "Saw it.", status=1)
    await memory("correct", "hours", "The depot opens at seven.", *ACME)
    shown = await memory("show", "guess", *ACME)
    assert all(cell in shown for cell in ("olga (command line", "Approved in review.", "“Saw it.”"))
    assert "- hours active superseded" in await memory("diff", 3, *ACME)
    assert await listed(memory, "--as-of", 1) == ["hours"]
    await memory("revert", 3, *ACME, "--yes")
    assert sorted(await listed(memory)) == ["hours", "tea"]
    assert len(await memory("log", *ACME, "--json")) == 9


async def test_forgetting_needs_a_target_and_a_yes(memory, added):
    for words in (["--yes"], ["--user", "ana"], ["--user", "ana", "--everything", "--yes"]):
        with pytest.raises(CannotStart):
            await memory("forget", *ACME, *words)
    assert "Removed 1 memory" in await memory("forget", *ACME, "--user", "ana", "--yes")
    assert await listed(memory) == ["hours"]


async def test_forgetting_counts_first_and_leaves_a_receipt(memory, added):
    with pytest.raises(CannotStart, match="This would remove 1 memory"):
        await memory("forget", *ACME, "--user", "ana")
    with pytest.raises(CannotStart, match=r"no such user.*'ana'"):
        await memory("forget", *ACME, "--user", "Ana")
    assert "This would remove 1 memory" in await memory("forget", *ACME, "--id", "tea", "--dry-run", "--yes")
    assert "no such user" in await memory("forget", *ACME, "--user", "Ana", "--yes")
    assert "tea" in await listed(memory)

    (receipt,) = await memory("forget", *ACME, "--user", "ana", "--yes", "--by", "Petra", "--json")
    (record,) = await memory("erasures", *ACME, "--user", "ana", "--json")
    assert (record["receipt"], record["target"]) == (receipt, {"user": "ana"})
    assert "By Petra" in await memory("erasures", *ACME)


async def test_a_corrected_memory_shows_its_old_text(memory, added):
    (event,) = await memory("correct", "tea", "Ana likes coffee.", *ACME, "--json")
    shown = await memory("show", event["receipts"][0]["id"], *ACME)
    assert "Ana likes coffee." in shown
    assert "Ana likes tea." in shown


async def test_an_export_can_be_imported_elsewhere_and_a_damaged_one_is_refused_whole(memory, added, tmp_path):
    lines = [json.dumps(line) for line in await memory("export", *ACME, "--json")]
    (tmp_path / "export").write_text("\n".join(lines)[:-9])
    with pytest.raises(CannotStart, match="line 3"):
        await memory("import", tmp_path / "export", "--tenant", "copy")
    (tmp_path / "export").write_text("\n".join(lines))
    assert await memory("import", tmp_path / "export", "--tenant", "copy") == "Imported 3 memories into copy."


async def test_adding_a_folder_again_brings_it_up_to_date(memory, tmp_path):
    (folder := tmp_path / "handbook").mkdir()
    (folder / "a.md").write_text("Refunds take ten days.\n\nTea is at four.")
    (folder / "b.txt").write_text("The depot opens at six.")
    await memory("add", folder, *ACME)
    (folder / "a.md").write_text("Refunds take five days.\n\nTea is at four.")
    (folder / "b.txt").rename(folder / "c.txt")
    assert "3 records: 3 active. Retired 2 old passages." in await memory("add", folder, *ACME)
    texts = {each["text"] for each in await memory("list", *ACME, "--json")}
    assert texts == {"Refunds take five days.", "Tea is at four.", "The depot opens at six."}


async def test_adding_a_file_again_does_not_undo_what_a_person_decided(memory, tmp_path):
    (file := tmp_path / "notes.md").write_text("Refunds take ten days.\n\nTea is at four.\n\nThe depot opens at six.")
    refunds, tea, _ = (receipt["id"] for receipt in await memory("add", file, *ACME, "--json"))
    await memory("retract", refunds, *ACME)
    await memory("correct", tea, "Tea is at five.", *ACME)
    await memory("add", file, *ACME)
    texts = {each["text"] for each in await memory("list", *ACME, "--json")}
    assert texts == {"Tea is at five.", "The depot opens at six."}
