"""`veche init`."""

import json
import shlex
import shutil
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.settings import DEFAULT_TEAM
from veche_pipeline.teams.config import TeamConfig
from veche_pipeline.teams.team import BUNDLED, CONFIG_FILE, bundled_teams
from veche_schemas.errors import CannotStart

SCHEMA_FILE = "team.schema.json"


def init(
    folder: Path, /, *, source: Annotated[str, Parameter(name="--from")] = DEFAULT_TEAM, json: AsJson = False
) -> int:
    """Copy a bundled team into a folder of your own. No file is ever overwritten.

    Parameters
    ----------
    folder
        Where the team goes. It is created if need be.
    source
        The bundled team: research, support, expenses or review.
    """
    if source not in bundled_teams():
        raise CannotStart(f"There is no bundled team {source!r}. Choose from {', '.join(bundled_teams())}.")
    names = sorted([SCHEMA_FILE, *(path.name for path in (BUNDLED / source).iterdir() if path.is_file())])
    if taken := [name for name in names if (folder / name).exists()]:
        raise CannotStart(f"{folder} already has {', '.join(taken)}. Nothing was written.")
    try:
        _write(BUNDLED / source, folder, names)
    except OSError as error:
        raise CannotStart(f"{error.filename}: {error.strerror}.") from error
    if json:
        print_json({"folder": str(folder), "files": names})
    else:
        out.print(plain(_next_steps(source, folder, names)), soft_wrap=True)
    return 0


def team_schema() -> str:
    return json.dumps(TeamConfig.model_json_schema(), indent=2) + "\n"


def _write(source: Path, folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        if name == SCHEMA_FILE:
            (folder / name).write_text(team_schema(), encoding="utf-8")
        elif name == CONFIG_FILE:
            for_editors = f"# yaml-language-server: $schema={SCHEMA_FILE}\n"
            (folder / name).write_bytes(for_editors.encode() + (source / name).read_bytes())
        else:
            shutil.copyfile(source / name, folder / name)  # Not its mode: an installed package may be read-only.


def _next_steps(source: str, folder: Path, names: list[str]) -> str:
    where = shlex.quote(str(folder))
    commands = [
        f"veche team check {where}",
        *([f"veche memory add {where}/memories.jsonl --team {where}"] if "memories.jsonl" in names else []),
        f"veche run {where}/tasks.jsonl --team {where}",
        f"veche eval --team {where}",
    ]
    return "\n  ".join([f"Copied the {source} team to {folder}: {', '.join(names)}\n\nNext:", *commands])
