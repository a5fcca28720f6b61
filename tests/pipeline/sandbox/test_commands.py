"""`veche run --sandbox` and `veche whatif`, called as the command line calls them."""

import json
import shutil

import pytest

from tests.support.office import open_office
from tests.support.samples import question, task, ticket
from veche_consumers.cli.decide.run import run
from veche_consumers.cli.teams.whatif import whatif
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import to_dict

SUPPORT = load_team(BUNDLED / "support")


@pytest.fixture(autouse=True)
def _settings(dsn, tmp_path, monkeypatch):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    monkeypatch.setenv("VECHE_DATA", str(tmp_path))


def written(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def printed(capfd):
    return [json.loads(line) for line in capfd.readouterr().out.splitlines()]


def refund(name, amount, **fields):
    facts = [
        {"subject": name, "predicate": "a", "object": "RefundRequest"},
        {"subject": name, "predicate": "amount", "value": amount},
        {"subject": name, "predicate": "daysSinceDelivery", "value": 3},
    ]
    return {"id": name, "facts": facts} | fields


def candidate(folder, file, old, new):
    shutil.copytree(BUNDLED / "support", folder)
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    return str(folder)


async def test_the_sandbox_reads_the_past_and_supposed_memories_and_stores_nothing(dsn, tmp_path, capfd):
    async with open_office(dsn, tmp_path, SUPPORT, with_model=False) as office:
        await office.remember("six", "The depot opens at six.", key="hours")
        await office.remember("nine", "The depot opens at nine.", key="hours")
    tasks = written(tmp_path / "tasks.jsonl", to_dict(question(documents=[], type="hours")), to_dict(ticket("t2")))
    known = {"tenant": "acme", "kind": "fact", "source": "operator"}
    supposed = written(
        tmp_path / "memories.jsonl",
        known | {"text": "The depot opens at noon.", "key": "hours"},
        known | {"text": "C7 is a VIP.", "facts": [{"subject": "c7", "predicate": "a", "object": "VipCustomer"}]},
        known | {"text": "The depot opens at dawn.", "user": "ben"},
    )

    team = candidate(tmp_path / "strict", "support.swrl", "500", "200")

    async def answers(**options):
        assert await run(tasks, team=team, sandbox=True, json=True, **options) == 0
        hours, priority = printed(capfd)
        return hours["answer"], priority["conclusions"][0]["answers"][0]["bindings"]["p"].strip('"')

    async with open_office(dsn, tmp_path / "other", SUPPORT, with_model=False) as office:
        before = await office.everything_stored()
        assert await answers() == ("The depot opens at nine.", "high")
        assert await answers(as_of="1") == ("The depot opens at six.", "high")
        assert await answers(memories=supposed) == ("The depot opens at noon.", "highest")
        assert await office.everything_stored() == before

    with pytest.raises(CannotStart, match="line 1: text"):
        await run(tasks, sandbox=True, memories=written(tmp_path / "bad.jsonl", known))
    with pytest.raises(CannotStart, match="--sandbox"):
        await run(tasks, as_of="1")


async def test_whatif_lists_the_decisions_that_would_change_with_both_proofs(dsn, tmp_path, capfd):
    async with open_office(dsn, tmp_path, SUPPORT) as office:
        await office.answer(task(**refund("small", 50, ask=["refundDecision(small, ?d)"])))
        await office.answer(task(**refund("ruled", 300, ask=["refundDecision(ruled, ?d)"])))
        assert (await office.answer(question(**refund("asked", 400)))).usage.model_calls

    assert await whatif(candidate(tmp_path / "strict", "support.swrl", "500", "200"), tenant="acme", json=True) == 0
    changes = {change["task_id"]: change for change in printed(capfd)}
    assert {name: change["changed"] for name, change in changes.items()} == {
        "ruled": ["conclusions", "output"],
        "asked": ["output"],
    }
    for change in changes.values():
        assert "approve-small" in json.dumps(change["before"]["output_proofs"])
        assert "refer-large" in json.dumps(change["after"]["output_proofs"])

    # The recorded replies came from another prompt, and there is no endpoint to ask.
    assert await whatif(candidate(tmp_path / "terse", "team.yaml", "briefly", "tersely"), tenant="acme") == 1
    assert "1 skipped, since they need new replies" in capfd.readouterr().err


async def test_whatif_does_not_blame_the_candidate_for_an_erasure(dsn, tmp_path, capfd):
    async with open_office(dsn, tmp_path, SUPPORT.with_config({}), with_model=False) as office:
        await office.remember(
            "vip", "C7 is a VIP.", facts=[{"subject": "c7", "predicate": "a", "object": "VipCustomer"}]
        )
        # The memory only blocks a rule, so no proof names it.
        both = ticket(ask=['priority(?t, "high")'])
        both.facts.add(subject="u", predicate="a", object="Outage")
        both.facts.add(subject="u", predicate="raisedBy", object="c8")
        assert len((await office.answer(both)).conclusions[0].answers) == 1
        await office.command(erase={"memory_id": "vip"})
    await whatif("support", tenant="acme")
    assert "0 would change; 1 skipped, since an erased memory" in " ".join(capfd.readouterr().err.split())


async def test_the_past_holds_no_erased_text(dsn, tmp_path, capfd):
    tasks = written(tmp_path / "tasks.jsonl", to_dict(question(documents=[])))
    async with open_office(dsn, tmp_path / "other", SUPPORT, with_model=False) as office:
        await office.remember("hours", "The depot opens at six.")
        await run(tasks, sandbox=True, as_of="1", json=True)
        assert "at six" in capfd.readouterr().out
        await office.command(erase={"memory_id": "hours"})
    await run(tasks, sandbox=True, as_of="1", json=True)
    assert "at six" not in capfd.readouterr().out


async def test_run_says_when_its_results_come_from_another_version_of_the_team(tmp_path, capfd):
    tasks = written(tmp_path / "tasks.jsonl", to_dict(ticket()))
    await run(tasks, team="support")
    assert "answered before" not in capfd.readouterr().err
    await run(tasks, team=candidate(tmp_path / "strict", "support.swrl", "500", "200"))
    assert "1 task was answered before" in capfd.readouterr().err
