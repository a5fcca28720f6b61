"""The bundled teams behind a capable model. Its replies, in played/, are model-written, and are played back here."""

import re
from pathlib import Path

import pytest
import yaml

from tests.manual.pages import examples
from tests.support.scripted_model import calls_tool, refusal, scripted_model
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.records import read_records
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.task_pb2 import Task

TEAMS = ("support", "research", "review")


def cases_of(team):
    return yaml.safe_load((Path(__file__).parent / "played" / f"{team}.yaml").read_text())


def agent_of(call):
    return re.match(r"You are the \w+ '(\w+)'", call.messages[0]["content"])[1]


class Playback:
    """Gives each agent its next reply."""

    def __init__(self):
        self.left, self.unanswered = [], []

    def __call__(self, call):
        for reply in self.left:
            if reply["agent"] == agent_of(call):
                self.left.remove(reply)
                return calls_tool(reply["calls"], **reply["with"]) if "calls" in reply else reply["says"]
        self.unanswered.append(call)
        return refusal(400, "No reply was written for this.")


async def play(name, settings, monkeypatch):
    """Yields each case with its result, and the playback as the task left it."""
    team, playback = load_team(name), Playback()
    async with scripted_model(playback) as model:
        monkeypatch.setenv("VECHE_MODEL_URL", model.url)
        monkeypatch.setenv("VECHE_MODEL", "played")
        async with open_runtime(settings, team=team) as runtime:
            if (samples := BUNDLED / name / "memories.jsonl").exists():
                memories = [memory for _, memory in read_records(samples, Memory)]
                await runtime.memory.writer.add(memories, team=team, sent_at=runtime.clock())
            for case in cases_of(name):
                playback.left, playback.unanswered = [*case.get("replies", ())], []
                yield case, await Runner(runtime).answer(from_dict(case["task"] | {"tenant": "hearth"}, Task)), playback


@pytest.mark.parametrize("name", TEAMS)
async def test_every_right_answer_reaches_the_asker_whole(name, dsn, tmp_path, monkeypatch):
    reached, wanted = {}, {}
    async for case, result, playback in play(name, Settings(postgres=dsn, data=tmp_path), monkeypatch):
        wanted[result.task_id] = {"status": "answered", "caveats": [], "out_of_step": []} | case["reaches"]
        reached[result.task_id] = {
            "status": short_name(result, "status"),
            "caveats": [*result.caveats],
            "out_of_step": [*map(agent_of, playback.unanswered), *playback.left],
            "short_answer": result.short_answer,
            # The rules' sentences and the inspectors' may stand around the model's.
            "answer": case["reaches"]["answer"] if case["reaches"]["answer"] in result.answer else result.answer,
            "basis": short_name(result.claims[0], "basis") if result.claims else None,
        }
    assert reached == wanted


def test_the_readme_shows_a_played_answer_as_it_was_given():
    shown = " ".join(examples("README.md", "text")[1].replace("│", " ").split())
    (case,) = (case for case in cases_of("support") if f"─ {case['task']['id']} ·" in shown)
    (claim,) = (claim for reply in case["replies"] for claim in reply["says"].get("claims", ()))
    assert all(text in shown for text in (case["task"]["question"], case["reaches"]["answer"], claim["working"]))
