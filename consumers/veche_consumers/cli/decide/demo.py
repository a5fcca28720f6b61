"""`veche demo`."""

import tempfile
from pathlib import Path

from rich.rule import Rule

from veche_consumers.cli.answering import in_order, read_tasks
from veche_consumers.cli.output import AsJson, out, print_json
from veche_consumers.cli.results import draw_result
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.records import read_records
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import STATUS_FAILED, STATUS_INVALID

_TEAMS = {
    "support": "rules set a ticket's priority, and memory answers the customer",
    "expenses": "rules add up a claim, and a large one waits for a manager",
    "research": "questions over documents, and claims put to an ontology",
    "review": "facts from a syntax tree meet the security rules",
}


async def demo(*, json: AsJson = False) -> int:
    """Run the bundled teams' sample tasks and show the decisions. It uses a temporary store, and leaves yours alone."""
    failures = 0
    with tempfile.TemporaryDirectory(prefix="veche-demo-") as folder:
        for name, summary in _TEAMS.items():
            if not json:
                out.print("", Rule(f"{name}: {summary}", align="left", style="dim"), "")
            failures += await _show_team(name, Settings.model_construct(data=Path(folder)), as_json=json)
    if not json:
        out.print("\nNext, make a team of your own:  veche init my-team --from support")
    return int(bool(failures))


async def _show_team(name: str, settings: Settings, *, as_json: bool) -> int:
    team, folder, failures = load_team(BUNDLED / name), BUNDLED / name, 0
    async with open_runtime(settings, team=team, memory_settings=MemorySettings.model_construct()) as runtime:
        if (samples := folder / "memories.jsonl").exists():
            memories = [memory for _, memory in read_records(samples, Memory) if isinstance(memory, Memory)]
            await runtime.memory.writer.add(memories, team=team, sent_at=runtime.clock())
        async for task, result in in_order(read_tasks(folder / "tasks.jsonl"), Runner(runtime).answer, at_once=1):
            failures += result.status in (STATUS_FAILED, STATUS_INVALID)
            if as_json:
                print_json(result)
            else:
                out.print(draw_result(result, task.question))
    return failures
