"""A small edition of the benchmark's handbook."""

import json

from benchmarks.documents import handbook
from benchmarks.documents.writers import WRITERS, save
from veche_consumers.cli import build

PAGES = 20


async def test_each_format_gives_the_same_right_answers(dsn, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    monkeypatch.setenv("VECHE_DATA", str(tmp_path))

    async def veche(*words):
        assert await build(words).run_async(words, exit_on_error=False, result_action="return_value") == 0
        return [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    questions, answers = handbook.questions(PAGES)[::3], []
    for suffix in WRITERS:
        file, tasks = save(handbook.blocks(PAGES), tmp_path / f"handbook{suffix}"), tmp_path / "tasks.jsonl"
        await veche("memory", "add", str(file), "--tenant", suffix[1:], "--json")
        tasks.write_text("\n".join(json.dumps({"tenant": suffix[1:], "question": each.text}) for each in questions))
        results = await veche("run", str(tasks), "--json")
        pairs = zip(questions, results, strict=True)
        assert [(each.text, result["answer"]) for each, result in pairs if not handbook.is_right(each, result)] == []
        answers.append([(result["short_answer"], result["answer"]) for result in results])
    assert answers == [answers[0]] * len(WRITERS)
