"""One run through the real pipeline, and what is measured of it."""

import asyncio
import os
import random
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.learning import world
from tests.support.scripted_model import scripted_model
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED
from veche_schemas.v1.task_command_pb2 import Feedback, TaskCommand

LIMITS = 500, 200  # The largest amount that the rules approve, before and after the midpoint.
FEEDBACK_SHARE = 0.5
WINDOW = 100
NEAR = 0.03


class Trial(NamedTuple):
    right: bool
    model_calls: int
    breaks_the_rule: bool


async def experiment(settings: Settings, *, tasks: int, seed: int, learning: bool) -> list[Trial]:
    """One task of each type runs at a time, so that a seed always gives the same history."""
    agents, wave = world.Agents(seed), len(world.TYPES)
    trials: list[Trial] = []
    async with scripted_model(agents, keeps_calls=False) as model:
        with patch.dict(os.environ, VECHE_MODEL_URL=model.url, VECHE_MODEL="simulated"):
            first = world.team(limit=LIMITS[0], learning=learning)
            async with open_runtime(settings, team=first, deploy=True) as runtime:
                for agents.shift, limit in enumerate(LIMITS):
                    await runtime.teams.activate(world.team(limit=limit, learning=learning))
                    for start in range(agents.shift * tasks // 2, (agents.shift + 1) * tasks // 2, wave):
                        cases = [world.case(number, seed) for number in range(start, start + wave)]
                        trials += await asyncio.gather(*(_try(Runner(runtime), case, limit) for case in cases))
    return trials


async def _try(runner: Runner, case: world.Case, limit: int) -> Trial:
    result = await runner.answer(case.task)
    right = result.status == STATUS_ANSWERED and [claim.text for claim in result.claims] == [case.truth]
    if random.Random(f"feedback {case.task.id}").random() < FEEDBACK_SHARE:
        command = TaskCommand(tenant=world.TENANT, task_id=case.task.id, feedback=Feedback(correct=right))
        await runner.runtime.commands.execute(command)
    decision = result.output.fields["decision"].string_value
    return Trial(right, result.usage.model_calls, decision != ("approve" if case.amount <= limit else "refer"))


def success(trials: Sequence[Trial]) -> float:
    return fmean(trial.right for trial in trials)


def calls(trials: Sequence[Trial]) -> float:
    return fmean(trial.model_calls for trial in trials)


def recovery(trials: Sequence[Trial]) -> int | None:
    """The tasks after the midpoint until the last WINDOW of them are NEAR the success of the quarter before it."""
    middle = len(trials) // 2
    wanted = success(trials[middle // 2 : middle]) - NEAR
    ends = range(middle + WINDOW, len(trials) + 1)
    return next((end - middle for end in ends if success(trials[end - WINDOW : end]) >= wanted), None)
