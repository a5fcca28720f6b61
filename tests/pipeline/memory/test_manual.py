"""The examples of memory.md."""

import asyncio
import subprocess
import sys

import yaml

from tests.manual.pages import example, shell
from veche_pipeline.teams.memory_policy import MemoryPolicy

PAGE = "docs/reference/memory.md"


def test_the_policy_shown_is_the_whole_default():
    shown = yaml.safe_load(example(PAGE, "yaml"))["memory"]
    assert shown == MemoryPolicy().model_dump(mode="json")


async def test_the_review_commands_do_what_they_say(world, dsn, tmp_path):
    await world.add("m1", "Parking is free.", source="web")
    await world.add("m2", "The yard is closed.")
    await world.add("m3", "The depot opens at six.")
    script = "veche memory reindex\n" + example(PAGE, "sh", "memory review")
    await asyncio.to_thread(shell, script, cwd=tmp_path, env={"VECHE_POSTGRES": dsn, "VECHE_DATA": tmp_path})
    assert [await world.status(id_) for id_ in ("m1", "m2", "m3")] == ["active", "retracted", "superseded"]


async def test_the_client_example_gets_a_checked_receipt(deployment):
    async with (await deployment.set_up()).worker():
        python = [sys.executable, "-c", example(PAGE, "python")]
        printed = await asyncio.to_thread(subprocess.check_output, python, env=deployment.environment(), text=True)
    assert printed.startswith("Checked: memories tasks")
