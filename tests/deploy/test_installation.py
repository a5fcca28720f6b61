"""Installed outside the checkout, with none of the development dependencies."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.deploy.chart import ROOT
from tests.support.outside import program


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """Built from only those files that the image is built from."""
    source = folder / "source"
    source.mkdir()
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            copy = shutil.copytree if (ROOT / line[1:]).is_dir() else shutil.copy
            copy(ROOT / line[1:], source / line[1:])
    run(program("uv"), "build", "--out-dir", folder / "dist", source)
    shutil.rmtree(source)
    return next((folder / "dist").glob("*.whl"))


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}@{run(program('git'), 'rev-parse', 'HEAD', cwd=ROOT).strip()}"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs(source, image, tmp_path):
    uv, venv = program("uv"), tmp_path / "venv"
    run(uv, "venv", "--python", sys.executable, venv, cwd=tmp_path)
    run(
        uv, "pip", "install", "--python", venv, "--constraint", ROOT / "constraints.txt", source(tmp_path), cwd=tmp_path
    )
    environment = image | {"PATH": os.defpath, "HOME": str(tmp_path), "COLUMNS": "200"}
    shown = run(venv / "bin" / "veche", "demo", cwd=tmp_path, env=environment)
    for decision in ("highest", "eidsvik", "ostrich", "unauthenticated"):
        assert decision in shown.lower()
