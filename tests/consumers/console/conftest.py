import asyncio

import pytest

from tests.support.browser import KeyboardPerson, Person, at_the_browser
from tests.support.postgres import create_database
from tests.support.server import serve_process, tenant_of
from tests.support.workplace import Office, add_expenses
from veche_pipeline.database.pool import connect

HANDS = {"mouse": Person, "keyboard": KeyboardPerson}


def pytest_configure(config):
    config.addinivalue_line("markers", "presses: the names of buttons that the test fails unless it presses")
    config.addinivalue_line("markers", "both_ways: runs once with the mouse, and once with the keyboard alone")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_ways"):
        metafunc.parametrize("person", HANDS, indirect=True)


@pytest.fixture(scope="session")
def office_server(postgres_server, tmp_path_factory):
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        dsn = runner.run(create_database(postgres_server))
        runner.run(add_expenses(dsn))
    with serve_process(dsn, tmp_path_factory.mktemp("office"), "--tenant=hearth", sweep_seconds=0.5) as server:
        yield server


@pytest.fixture
async def office(office_server):
    async with (
        tenant_of(office_server.url, office_server.dsn) as tenant,
        connect(office_server.dsn, connections=2) as pool,
    ):
        yield Office(tenant, pool)


@pytest.fixture
async def person(request):
    async with at_the_browser(HANDS[getattr(request, "param", "mouse")]) as person:
        yield person
    promised = {name for mark in request.node.iter_markers("presses") for name in mark.args}
    assert promised - person.pressed == set(), "the browser saw no press of these buttons"
