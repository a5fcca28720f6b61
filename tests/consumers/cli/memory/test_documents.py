"""`veche memory add` with documents."""

import json

import pytest

from veche_consumers.cli import build


@pytest.fixture
def veche(dsn, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    monkeypatch.setenv("VECHE_DATA", str(tmp_path / "data"))

    async def run(*words, status=0):
        """Its records. What it said beside them is in `run.said`."""
        words = [*map(str, words), "--json", *(["--tenant", "acme"] if words[0] == "memory" else [])]
        assert await build(words).run_async(words, exit_on_error=False, result_action="return_value") == status
        printed, run.said = capfd.readouterr()
        return [json.loads(line) for line in printed.splitlines()]

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        file.write_text(text)
        return file

    return write


async def texts(veche):
    return sorted(memory["text"] for memory in await veche("memory", "list"))


async def test_a_name_follows_a_document_to_another_path_and_format(veche, write):
    await veche("memory", "add", write("a/pool.md", "It is warm.\n\nIt is deep."), "--name", "pool")
    await veche("memory", "add", write("b/swim.html", "<p>It is warm."), "--name", "pool", "--edition", "May")
    (memory,) = await veche("memory", "list")
    assert (memory["text"], memory["origin"]) == ("It is warm.", {"document": "pool", "edition": "May", "page": 0})


async def test_two_files_are_two_documents_even_if_they_share_a_file_name_and_a_passage(veche, write):
    await veche("memory", "add", write("a/notes.md", "It is warm.\n\nIt is deep."))
    await veche("memory", "add", write("b/notes.md", "It is warm."))
    await veche("memory", "add", write("a/notes.md", "It is deep."))
    assert await texts(veche) == ["It is deep.", "It is warm."]


async def test_a_document_can_be_declared_public_and_stays_so(veche, write):
    file = write("pool.md", "Write to pool@spa.example for a lane.")
    for options, wanted in (([], "PERSONAL"), (["--public"], "PUBLIC"), ([], "PUBLIC")):
        await veche("memory", "add", file, *options)
        assert [memory["sensitivity"] for memory in await veche("memory", "list")] == [f"SENSITIVITY_{wanted}"]


async def test_naming_a_file_later_takes_its_place_and_keeps_what_a_person_decided(veche, write):
    _, deep = await veche("memory", "add", file := write("pool.md", "It is warm.\n\nIt is deep."))
    await veche("memory", "retract", deep["id"])
    for _ in range(2):
        await veche("memory", "add", file, "--name", "pool")
        assert await texts(veche) == ["It is warm."]


async def test_each_file_that_is_not_read_is_named_and_keeps_its_passages_while_the_others_go_on(veche, write):
    folder = write("docs/b.html", "<p>It is warm.").parent
    await veche("memory", "add", folder, "--name", "docs")
    for name, text in {"a.pdf": "%PDF", "b.html": "<script></script>", "c.txt": "It is deep.", "d.png": ""}.items():
        write(f"docs/{name}", text)
    damaged, empty, _ = await veche("memory", "add", folder, "--name", "docs", status=1)
    assert "a.pdf is damaged" in damaged["error"]["message"]
    assert "b.html holds no text" in empty["error"]["message"]
    assert "d.png: it is in no known format" in veche.said
    assert await texts(veche) == ["It is deep.", "It is warm."]


async def test_passages_stored_without_an_origin_give_way_even_from_another_path(veche, write):
    old = {"kind": "fact", "source": "operator", "source_ref": "file:///old/pool.md", "thread": "file:///old/pool.md"}
    records = [old | {"id": word, "text": f"Pool\nIt is {word}."} for word in ("warm", "deep")]
    await veche("memory", "add", write("old.jsonl", "\n".join(map(json.dumps, records))))
    await veche("memory", "retract", "deep")
    for _ in range(2):
        await veche("memory", "add", write("pool.md", "# Pool\n\nIt is warm.\n\nIt is deep."))
        assert await texts(veche) == ["# Pool\nIt is warm."]
