"""python -m benchmarks.learning [--tasks N] [--seed N] [--plot FILE.svg] [--keep FOLDER]"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.learning.experiment import WINDOW, Trial, calls, experiment, recovery, success
from veche_consumers.dynamics.plots import as_svg, drawing, plot_moving
from veche_consumers.settings import Settings


def plot(runs: dict[str, list[Trial]]) -> str:
    with drawing():
        figure = Figure(figsize=(10, 3.6), layout="constrained")
        measures = {"Right answers": success, "Model calls a task": calls}
        for axes, (title, measure) in zip(figure.subplots(1, 2), measures.items(), strict=True):
            for name, trials in runs.items():
                plot_moving(axes, trials, measure, WINDOW, f"Learning {name}")
            axes.axvline(len(trials) // 2, color="grey", linestyle=":", label="Rule and skills change")
            axes.set(title=title, ylim=(0, axes.get_ylim()[1] * 1.02))
            axes.legend(loc="lower left")
        figure.suptitle(f"Simulated agents. Each point is the mean of the last {WINDOW} tasks.", fontsize="medium")
        return as_svg(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--keep", type=Path, help="a new folder for the two stores, to point VECHE_DATA at afterwards")
    options, runs = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("on", "off"):
            settings = Settings(data=(options.keep or Path(scratch)) / name, postgres=None, kafka=None)
            running = experiment(settings, tasks=options.tasks, seed=options.seed, learning=name == "on")
            runs[name] = trials = asyncio.run(running)
            figures = {
                "learning": name,
                "failures": sum(not trial.right for trial in trials),
                "model_calls_a_task": round(calls(trials), 2),
                "against_the_rule": sum(trial.breaks_the_rule for trial in trials),
                "recovered_after": recovery(trials),
            }
            print(json.dumps(figures), flush=True)
    if options.plot:
        options.plot.write_text(plot(runs), encoding="utf-8")


if __name__ == "__main__":
    main()
