"""The Dockerfile and compose.yaml, as far as they can be checked without a container engine."""

import json
import shutil
import subprocess

import pytest

from tests.deploy.chart import CHART, ROOT
from tests.support.outside import program


@pytest.fixture(scope="module")
def compose():
    command = [program("docker-compose"), "--file", ROOT / "compose.yaml", "config", "--format", "json"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    return json.loads(checked.stdout)


def test_the_dockerfile_passes_hadolint():
    subprocess.run([program("hadolint"), "--failure-threshold", "style", ROOT / "Dockerfile"], check=True)


def test_compose_publishes_ports_on_loopback_only(compose):
    assert {port["host_ip"] for each in compose["services"].values() for port in each.get("ports", [])} == {"127.0.0.1"}


def test_prometheus_accepts_its_compose_configuration(compose, tmp_path):
    (tmp_path / "prometheus.yml").write_text(compose["configs"]["prometheus"]["content"])
    shutil.copy(CHART / "alerts.yaml", tmp_path)
    subprocess.run([program("promtool"), "check", "config", tmp_path / "prometheus.yml"], check=True)
