"""The embedded PostgreSQL, used by separate processes as commands use it."""

import asyncio
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import asyncpg
import psutil
import pytest

from tests.support.outside import eventually, program
from veche_pipeline.core.outages import OUTAGES
from veche_pipeline.database.embedded import embedded_postgres
from veche_schemas.errors import CannotStart

COMMAND = """
import asyncio, pathlib, sys
from veche_pipeline.database.embedded import embedded_postgres

async def main():
    async with embedded_postgres(pathlib.Path(sys.argv[1])) as dsn:
        print(dsn, flush=True)
        await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@contextmanager
def command(folder, *, launcher=(), **options):
    """A process that uses the folder until this block ends."""
    words = [*launcher, sys.executable, "-c", COMMAND, folder]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as process:
        yield process
    assert process.returncode in (0, -signal.SIGKILL)


def address(process):
    dsn = process.stdout.readline().strip()
    assert dsn
    return dsn


def query(dsn, sql):
    """Waits out an outage, as the pipeline does."""

    async def attempt():
        try:
            connection = await asyncpg.connect(dsn)
        except (OSError, *OUTAGES):
            return None
        try:
            return [await connection.fetchval(sql)]
        finally:
            await connection.close()

    return eventually(lambda: asyncio.run(attempt()))[0]


def processes(folder):
    """The keeper, initdb and every process of the server, each of which has the folder's log open."""

    def writes_log(process):
        try:
            return Path(f"/proc/{process.pid}/fd/2").readlink() == folder / "server.log"
        except OSError:
            return False

    return [process for process in psutil.process_iter() if writes_log(process)]


def server(folder):
    return psutil.Process(int((folder / "cluster" / "postmaster.pid").read_text().split()[0]))


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    with command(folder) as process:
        query(address(process), "CREATE TABLE notes AS SELECT 'first' AS note")
    return folder


@pytest.fixture
def folder(template, tmp_path):
    """A copy of a data folder, as from a backup. No process may outlive its last command."""
    yield shutil.copytree(template, tmp_path / "data")
    assert processes(tmp_path / "data") == []


def test_commands_that_start_together_share_one_server_until_the_last_leaves(tmp_path):
    with command(tmp_path) as last:
        with ExitStack() as stack:
            others = [stack.enter_context(command(tmp_path)) for _ in range(3)]
            started = {query(address(other), "SELECT pg_postmaster_start_time()") for other in others}
            dsn = address(last)
        assert started == {query(dsn, "SELECT pg_postmaster_start_time()")}
        assert server(tmp_path) in processes(tmp_path)
    assert processes(tmp_path) == []


def test_nothing_listens_on_the_network(folder):
    with command(folder) as process:
        address(process)
        assert server(folder).net_connections("inet") == []


@pytest.mark.parametrize("victims", ["command", "command keeper", "command keeper server"])
def test_a_killed_command_leaves_no_process_and_loses_no_row(folder, victims):
    with command(folder) as process:
        query(address(process), "INSERT INTO notes VALUES ('second')")
        found = {"command": psutil.Process(process.pid), "keeper": server(folder).parent(), "server": server(folder)}
        for victim in victims.split():
            found[victim].suspend()
        for victim in reversed(victims.split()):
            found[victim].kill()
    eventually(lambda: not processes(folder))
    with command(folder) as process:
        assert query(address(process), "SELECT count(*) FROM notes") == 2


@pytest.mark.parametrize("victim", ["keeper", "server"])
def test_a_running_command_gets_its_server_back(folder, victim):
    with command(folder) as process:
        dsn = address(process)
        query(dsn, "INSERT INTO notes VALUES ('second')")
        old = server(folder)
        (old if victim == "server" else old.parent()).kill()
        eventually(lambda: old not in processes(folder))
        assert query(dsn, "SELECT count(*) FROM notes") == 2


def test_a_server_that_cannot_stop_in_order_is_stopped_anyway(folder):
    with command(folder) as process:
        dsn = address(process)
        query(dsn, "INSERT INTO notes VALUES ('second')")
        psutil.Process(query(dsn, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")).suspend()
    assert processes(folder) == []
    with command(folder) as process:
        assert query(address(process), "SELECT count(*) FROM notes") == 2


def test_a_first_start_that_was_killed_is_made_again(tmp_path):
    with command(tmp_path) as process:
        eventually((tmp_path / "cluster.new" / "PG_VERSION").exists)
        [keeper] = psutil.Process(process.pid).children()
        process.kill()
        keeper.kill()
    with command(tmp_path) as process:
        assert query(address(process), "SELECT 1") == 1
    assert processes(tmp_path) == []


def test_a_dead_servers_process_id_may_belong_to_another_process_now(folder, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    with command(other) as bystander:
        address(bystander)
        shutil.copy(other / "cluster" / "postmaster.pid", folder / "cluster")
        with command(folder) as process:
            assert query(address(process), "SELECT note FROM notes") == "first"


@pytest.mark.parametrize("name", ["long-" * 40, "Ана's data, 100% #1?", os.fsdecode(b"caf\xe9")], ids=ascii)
def test_any_folder_name_works(tmp_path, name):
    with command(tmp_path / name) as process:
        assert query(address(process), "SELECT 1") == 1
    assert processes(tmp_path / name) == []


def test_the_users_postgres_and_locale_variables_do_not_reach_the_server(tmp_path):
    environment = os.environ | {"PGDATA": "/nowhere", "PGPORT": "1", "LC_ALL": "xx_XX.UTF-8", "TZ": "Asia/Tokyo"}
    with command(tmp_path, env=environment) as process:
        assert query(address(process), "SHOW timezone") == "UTC"


def test_nothing_changes_outside_its_folder(tmp_path):
    def surroundings():
        parents = [(parent.stat().st_mode, parent.stat().st_uid) for parent in (folder.parent, *tmp_path.parents)]
        return parents, pwd.getpwall()

    tmp_path.chmod(0o700)
    folder = tmp_path / "data"
    before = surroundings()
    with command(folder) as process:
        address(process)
        assert server(folder).uids().effective != 0
    assert surroundings() == before
    assert list(tmp_path.iterdir()) == [folder]
    assert folder.stat().st_mode & 0o777 == 0o700


def test_an_ordinary_user_keeps_the_folder_after_root_has_used_it():
    user, launcher = os.geteuid(), []
    with tempfile.TemporaryDirectory() as home:
        if user == 0:
            # The interpreter may be installed in root's home, so this user may read everywhere, and write nowhere else.
            user, reading = pwd.getpwnam("daemon").pw_uid, "+dac_read_search"
            launcher = [program("setpriv"), f"--reuid={user}", f"--regid={user}", "--clear-groups"]
            launcher += ["--securebits", "+no_setuid_fixup", "--inh-caps", reading, "--ambient-caps", reading]
            os.chown(home, user, user)
        folder = Path(home) / "data"
        for turn, words in enumerate([launcher, [], launcher]):
            with command(folder, launcher=words) as process:
                query(address(process), f"CREATE TABLE turn_{turn} ()")
                assert server(folder).uids().effective == user
        assert {path.stat().st_uid for path in folder.rglob("*")} == {user}
        assert processes(folder) == []


async def test_a_damaged_cluster_stops_the_start_with_the_servers_own_words(folder):
    (folder / "cluster" / "PG_VERSION").write_text("9.6\n")
    with pytest.raises(CannotStart, match=r"(?s)VECHE_DATA.*incompatible"):
        async with embedded_postgres(folder):
            pass


async def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(CannotStart, match=r"VECHE_DATA: cannot use .*data: File exists"):
        async with embedded_postgres(tmp_path / "data"):
            pass
