"""`veche run`."""

from veche_consumers.cli.answering import print_answers, read_tasks
from veche_consumers.cli.output import AsJson, InputFile
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_pipeline.teams.team import load_team


async def run(tasks: InputFile, /, *, team: str | None = None, json: AsJson = False) -> int:
    """Answer tasks in this process.

    Parameters
    ----------
    tasks
        A file of tasks as JSON Lines or a JSON array, or `-` for standard input.
    team
        A team's folder or a bundled name, for this run only.
    """
    entries = read_tasks(tasks)
    async with open_runtime(team=load_team(team) if team else None) as runtime:
        runner = Runner(runtime)
        status = await print_answers(entries, runner.answer, at_once=runner.at_once, as_json=json)
        await runner.tidy()
    return status
