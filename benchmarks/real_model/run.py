"""Runs the bundled teams and some short questions on a real model, and writes down every claim that it made.

VECHE_MODEL_URL=http://127.0.0.1:8080/v1 VECHE_MODEL=smol python -m benchmarks.real_model.run claims.jsonl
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


def for_a_slow_model(team: Team) -> Team:
    """The same team with short replies, one round and no hurry."""
    config = team.config.spelt_out() | {"deadline_seconds": 4 * _HOUR, "rework_rounds": 0, "max_parts": 2}
    for contract in config["agents"].values():
        contract["temperature"] = 0
        contract["output"] |= {"claims": 2, "tokens": 256}
        contract["budget"]["seconds"] = _HOUR
    return team.with_config(config)


def records(path: Path, kind: type[M]) -> list[M]:
    return [record for _, record in read_records(path, kind) if isinstance(record, kind)] if path.exists() else []


def claims_of(result: Result, outcomes: Sequence[Outcome]) -> Iterator[dict[str, Any]]:
    """With no critic, each of these would be in the answer."""
    findings = [envelope.finding for outcome in outcomes for envelope in outcome.envelopes]
    answered = {claim.text for claim in result.claims}
    for text in dict.fromkeys(claim.text for finding in findings for claim in finding.claims):
        yield {"task": result.task_id, "claim": text, "in_result": text in answered}


async def main(output: Path) -> None:
    # A small model as critic objects to nearly everything, which would hide what the critic's code lets through.
    by_code = {"agents": {role: {"engine": "extractive"} for role in ("critic", "synthesis")}}
    suites = [(Team.from_files("questions", {}).with_config(by_code), Path(__file__).parent)]
    suites += [(load_team(name), team_folder(name)) for name in bundled_teams()]
    with tempfile.TemporaryDirectory() as data, output.open("w", encoding="utf-8", buffering=1) as file:
        stores: dict[str, Any] = {
            "settings": Settings.model_construct(data=Path(data)),
            "memory_settings": MemorySettings.model_construct(),
        }
        for bundled, folder in suites:
            team = for_a_slow_model(bundled)
            async with open_runtime(team=team, **stores) as runtime:
                assert runtime.services.chat, "set VECHE_MODEL_URL and VECHE_MODEL"
                memories = records(folder / "memories.jsonl", Memory)
                await runtime.services.memories.add(memories, team=team, sent_at=runtime.clock())
                for task in records(folder / "tasks.jsonl", Task):
                    result = await Runner(runtime).answer(task)
                    status, calls = short_name(result, "status"), result.usage.model_calls
                    print(
                        team.name, task.id, status, f"{calls} calls", result.error.message or result.answer, flush=True
                    )
                    for claim in claims_of(result, await runtime.tasks.outcomes(task.tenant, task.id)):
                        file.write(json.dumps(claim, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
