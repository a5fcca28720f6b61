"""Outside programs. A test that lacks one skips and says so. With `--no-skips`, as in CI, it fails instead."""

import shutil
import time

import pytest


def program(name):
    """The program's path. Skips the test, or every test that uses the calling fixture, when it is not installed."""
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def eventually(find, seconds=120):
    """Waits for another process: the first true value that `find` returns."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} seconds"
        time.sleep(0.05)
    return found


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail each skipped test that is not marked may_skip")


def pytest_configure(config):
    config.addinivalue_line("markers", "may_skip: needs a server that CI cannot install, so it may skip even there")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    return report if item.get_closest_marker("may_skip") else _forbid_skip(report, item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _forbid_skip((yield), collector.config)


def _forbid_skip(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--no-skips"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{reason} (--no-skips makes this a failure)"
    return report
