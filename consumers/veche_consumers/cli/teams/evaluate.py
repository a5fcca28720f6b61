"""`veche eval`."""

from collections.abc import Mapping
from typing import Annotated, get_args

from cyclopts import Parameter
from rich.table import Table

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.cli.teams.labelled import LabelsFile, MemoriesFile, TasksFile, TeamName, read_suite, run_suite
from veche_pipeline.teams.labels import Measure, tally
from veche_schemas.errors import CannotStart


async def evaluate(
    tasks: TasksFile = None,
    /,
    *,
    team: TeamName = None,
    labels: LabelsFile = None,
    memories: MemoriesFile = None,
    least: Annotated[list[str] | None, Parameter(name="--min")] = None,
    json: AsJson = False,
) -> int:
    """Score a team on labelled tasks, in a temporary store. The exit status is 1 below a threshold.

    Parameters
    ----------
    least
        The least share that must pass, as `0.9` for whole tasks or as `answer=0.8` for one of status, answer,
        citations, rules and output. It may be repeated. By default every task must pass.
    """
    thresholds = dict(map(_threshold, least or ["1"]))
    suite = read_suite(team, tasks, labels, memories)
    trial = await run_suite(suite, "Evaluating")
    counts = tally([*trial.marks.values()])
    if unmeasured := [name for name in thresholds if name not in counts]:
        raise CannotStart(f"--min {unmeasured[0]}: no label checks that.")
    missed = [name for name, (good, of) in counts.items() if good / of < thresholds.get(name, 0)]
    for at, marks in trial.marks.items():
        task_id, faults = trial.results[at].task_id, [fault for each in marks.values() for fault in each]
        if json:
            print_json({"id": task_id, "passed": not faults, "faults": faults})
        elif faults:
            out.print(plain(task_id, "red"), plain("; ".join(faults)), soft_wrap=True)
    if json:
        print_json({"passed": not missed, "scores": {name: good / of for name, (good, of) in counts.items()}})
    else:
        out.print(_table(counts, thresholds, missed))
    return int(bool(missed))


def _threshold(given: str) -> tuple[str, float]:
    name, _, number = given.rpartition("=")
    name = name.strip() or "tasks"
    if name not in get_args(Measure):
        raise CannotStart(f"--min {given}: the measures are {', '.join(get_args(Measure))}.")
    try:
        share = float(number.strip().removesuffix("%")) / (100 if number.strip().endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise CannotStart(f"--min {given}: give a share from 0 to 1, such as 0.9 or 90%.")
    return name, share


def _table(counts: Mapping[Measure, tuple[int, int]], thresholds: Mapping[str, float], missed: list[Measure]) -> Table:
    table = Table("Measure", "Passed", "Share", "Threshold", "", box=None, pad_edge=False)
    for name, (good, of) in counts.items():
        threshold = f"{thresholds[name]:.1%}" if name in thresholds else ""
        verdict = plain("missed", "red") if name in missed else plain(threshold and "met", "green")
        table.add_row(name, f"{good:,} of {of:,}", f"{good / of:.1%}", threshold, verdict)
    return table
