import json

import pytest

from veche_consumers.cli.teams.init import init
from veche_consumers.cli.teams.team import check
from veche_consumers.cli.teams.versions import activate, list_versions, rollback
from veche_pipeline.teams.team import load_team
from veche_schemas.errors import CannotStart


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # Without Java, HermiT is left out.
    init(tmp_path / "mine", source="support")
    return tmp_path / "mine"


def change(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_copy_is_the_bundled_team_and_never_overwrites(folder):
    assert load_team(folder).config == load_team("support").config
    (folder / "support.swrl").write_text("# Mine.")
    with pytest.raises(CannotStart, match="Nothing was written"):
        init(folder, source="support")
    assert (folder / "support.swrl").read_text() == "# Mine."


async def test_a_warning_fails_only_a_strict_check(folder, capsys):
    (folder / "more.swrl").write_text('huge: amount(?t, 1000000) -> violation(?t, "huge")')
    assert (await check(str(folder)), await check(str(folder), strict=True)) == (0, 1)
    assert "No test fires the rule huge" in capsys.readouterr().out


async def test_a_folder_that_holds_no_team_does_not_pass(tmp_path):
    assert await check(str(tmp_path)) == 1


async def test_a_version_that_fails_leaves_the_old_one_and_rollback_returns_to_it(folder, dsn, monkeypatch, capsys):
    async def in_force():
        capsys.readouterr()
        await list_versions(json=True)
        return json.loads(capsys.readouterr().out.splitlines()[0])["version"]

    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    first = load_team(folder).version
    assert await activate(str(folder)) == 0

    change(folder / "support.swrl", "?d > 30", "?d > 14")
    assert await activate(str(folder)) == 1
    assert "a small refund on the last day" in capsys.readouterr().out
    assert await in_force() == first

    change(folder / "rule-tests.yaml", "t1, 30", "t1, 14")
    assert await activate(str(folder)) == 0
    assert await in_force() == load_team(folder).version != first
    await rollback()
    assert await in_force() == first
