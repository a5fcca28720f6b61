"""Runs short questions and one sample of each bundled team on a real model, and prints every claim that it made.

VECHE_MODEL_URL=http://127.0.0.1:8080/v1 VECHE_MODEL=smol python -m benchmarks.real_model.run [SUITE...] > claims.jsonl
"""

import asyncio
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_consumers.telemetry import configure_logs
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.teams.team import Team, bundled_teams, load_team, team_folder
from veche_schemas.enums import short_name
from veche_schemas.json_form import M
from veche_schemas.records import read_records
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task

_HOUR = 3600


def for_a_slow_model(team: Team, *, claims: int, steps: int) -> Team:
    """The same team with short replies, few calls, one part, one round and no hurry."""
    config = team.config.spelt_out()
    config.update(deadline_seconds=4 * _HOUR, rework_rounds=0, max_parts=1)
    for contract in config["agents"].values():
        contract["temperature"] = 0
        contract["output"] |= {"claims": claims, "tokens": 128 * claims}
        contract["budget"] |= {"seconds": _HOUR, "steps": steps}
    return team.with_config(config)


def records(path: Path, kind: type[M]) -> list[M]:
    return [record for _, record in read_records(path, kind) if isinstance(record, kind)] if path.exists() else []


def claims_of(result: Result, outcomes: Sequence[Outcome]) -> Iterator[dict[str, Any]]:
    """With no critic, each of these would be in the answer."""
    findings = [envelope.finding for outcome in outcomes for envelope in outcome.envelopes]
    answered = {claim.text for claim in result.claims}
    for text in dict.fromkeys(claim.text for finding in findings for claim in finding.claims):
        yield {"task": result.task_id, "claim": text, "in_result": text in answered}


def suite(name: str) -> tuple[Team, list[Task], list[Memory]]:
    if name == "questions":
        # A small model as critic objects to nearly everything, which would hide what the critic's code lets through.
        by_code = {"agents": {role: {"engine": "extractive"} for role in ("critic", "synthesis")}}
        team = for_a_slow_model(Team.from_files(name, {}).with_config(by_code), claims=2, steps=6)
        return team, records(Path(__file__).with_name("tasks.jsonl"), Task), []
    folder = team_folder(name)
    question = next(task for task in records(folder / "tasks.jsonl", Task) if task.question)
    return for_a_slow_model(load_team(name), claims=1, steps=1), [question], records(folder / "memories.jsonl", Memory)


async def main(names: Sequence[str]) -> None:
    for team, tasks, memories in map(suite, names or ["questions", *bundled_teams()]):
        with tempfile.TemporaryDirectory() as data:
            settings, memory_settings = Settings.model_construct(data=Path(data)), MemorySettings.model_construct()
            async with open_runtime(settings, team=team, memory_settings=memory_settings) as runtime:
                assert runtime.services.chat, "set VECHE_MODEL_URL and VECHE_MODEL"
                await runtime.memory.writer.add(memories, team=team, sent_at=runtime.clock())
                for task in tasks:
                    result = await Runner(runtime).answer(task)
                    ending = f"{short_name(result, 'status')} after {result.usage.model_calls} calls"
                    print(
                        team.name,
                        task.id,
                        ending,
                        result.error.message or result.answer,
                        *result.caveats,
                        file=sys.stderr,
                    )
                    for claim in claims_of(result, await runtime.tasks.outcomes(task.tenant, task.id)):
                        print(json.dumps(claim, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    configure_logs("warning")
    asyncio.run(main(sys.argv[1:]))
