"""The manual's examples, run as they are printed, and its links."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.deployment import VECHE, veche

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def example(page, language, holding=""):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if holding in block)


@pytest.fixture
def environment(dsn, tmp_path):
    return os.environ | {"VECHE_POSTGRES": dsn, "VECHE_DATA": str(tmp_path / "data"), "COLUMNS": "200"}


@pytest.mark.parametrize(
    ("page", "holding", "shown"),
    [
        ("README.md", "veche init", example("README.md", "text").splitlines()[3].strip("│ ")),
        ("docs/memory.md", "memory select", "Ana lives in Berlin."),
        ("docs/roles.md", "veche verify", "contradicted"),
    ],
    ids=["readme", "memory", "roles"],
)
def test_a_shell_example_runs(tmp_path, environment, page, holding, shown):
    # Nobody is there to confirm an erasure.
    lines = re.sub(r"^veche memory forget", r"\g<0> --yes", example(page, "sh", holding), flags=re.MULTILINE)
    script = f'veche() {{ {" ".join(VECHE)} "$@"; }}\n{lines}'
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert shown in done.stdout


def test_the_example_task_is_answered(environment):
    done = veche("run", "-", "--team", "support", "--json", input=example("docs/tasks.md", "json"), env=environment)
    result = json.loads(done.stdout)
    assert (result["claims"][0]["evidence"][0]["ref"], result["output"]["refund"]) == ("policy", "approve")


async def test_the_client_example_prints_its_answer(deployment):
    async with (await deployment.set_up()).worker():
        program = [sys.executable, "-c", example("docs/tasks.md", "python")]
        printed = await asyncio.to_thread(subprocess.check_output, program, env=deployment.environment(), text=True)
    assert printed == "The depot opens at six.\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor
