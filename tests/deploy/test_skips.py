"""CI relies on `--no-skips`, so that a missing program cannot pass for a green run."""

import os
import subprocess
import sys

from tests.deploy.chart import ROOT

TESTS = """
import pytest
from tests.support.outside import program

@pytest.fixture
def server():
    return program("no-such-server")

def test_by_fixture(server): ...

def test_by_itself():
    program("no-such-program")

@pytest.mark.may_skip
def test_excused(server): ...
"""


def test_skips_give_their_reason_and_fail_when_forbidden(tmp_path):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_module')")

    def run(*flags):
        command = [sys.executable, "-m", "pytest", "-p", "tests.support.outside", "-ra", *flags]
        environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    allowed, forbidden = run(), run("--no-skips", "--continue-on-collection-errors")
    assert (allowed.returncode, forbidden.returncode) == (0, 1)
    assert "4 skipped" in allowed.stdout
    assert "no-such-program is not on PATH" in allowed.stdout
    assert "1 failed, 1 skipped, 2 errors" in forbidden.stdout
