"""The manual's examples, taken from its pages and run as they are printed."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]

_BLOCK = re.compile(
    r"(?:^`(?P<file>\S+)`\n\n)?^(?P<indent> *)```(?P<language>\w+)\n(?P<text>.*?)^(?P=indent)```",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    language: str
    text: str
    file: str | None  # Where a name in backticks stands alone above the block.


def blocks(page):
    found = _BLOCK.finditer((ROOT / page).read_text())
    return [Block(each["language"], textwrap.dedent(each["text"]), each["file"]) for each in found]


def examples(page, language):
    """Unpack them all, and the test fails when the page gains one that it does not run."""
    return [block.text for block in blocks(page) if block.language == language]


def example(page, language, holding=""):
    return next(text for text in examples(page, language) if holding in text)


def edited(text, changes):
    """The example with what a reader would put in, such as an address. Each old text must be there."""
    for old, new in changes.items():
        assert old in text, f"{old!r} is not in the example"
        text = text.replace(old, str(new))
    return text


def bash(script, **stand_ins):
    """The command that runs a script, with this environment's `veche`. A stand-in is the body of a shell function."""
    functions = [f"{name}() {{\n{body}\n}}" for name, body in stand_ins.items()]
    path = f'export PATH="{Path(sys.executable).parent}:$PATH" COLUMNS=200'
    return ["bash", "-euo", "pipefail", "-c", "\n".join([path, *functions, script])]


def shell(script, *, cwd, env=None, **stand_ins):
    """What the script prints. Every command in it must succeed. `env` adds to this process's variables."""
    variables = os.environ | {name: str(value) for name, value in (env or {}).items()}
    done = subprocess.run(bash(script, **stand_ins), cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
