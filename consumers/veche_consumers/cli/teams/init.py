"""`veche init`."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from cyclopts import Parameter

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.settings import DEFAULT_TEAM
from veche_pipeline.teams.config import CONFIG_FILE, TeamConfig
from veche_pipeline.teams.team import BUNDLED, bundled_teams
from veche_schemas.errors import CannotStart

SCHEMA_FILE = "team.schema.json"

_SHOWN_PATHS = 20


class _Summary(NamedTuple):
    done: str
    commands: list[str]
    remark: str = ""


def init(
    folder: Path | None = None,
    /,
    *,
    source: Annotated[str | None, Parameter(name="--from")] = None,
    event: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    id: str = "",
    json: AsJson = False,
) -> int:
    """Start a team in a folder of your own, from a bundled team or a sample event. No file is ever overwritten.

    Parameters
    ----------
    folder
        Where the team goes. It is created if need be. With --event it may be left out, and is then `team`.
    source
        The bundled team to copy: research (the default), support, expenses or review.
    event
        Draft an input and its vocabulary from a file of sample events, in JSON or Avro. `-` is standard input.
    id
        With --event, the path of each event's id, if the draft cannot tell.
    """
    if (event and source) or (id and not event):
        raise CannotStart("Give either --from, or --event and perhaps --id.")
    if not (folder or event):
        raise CannotStart("Name a folder for the team, as in `veche init my-team`.")
    folder = folder or Path("team")
    files, summary = _drafted(event, id, folder) if event else _copied(source or DEFAULT_TEAM, folder)
    files[SCHEMA_FILE] = team_schema().encode()
    files[CONFIG_FILE] = f"# yaml-language-server: $schema={SCHEMA_FILE}\n".encode() + files[CONFIG_FILE]
    _write(folder, files)
    if json:
        print_json({"folder": str(folder), "files": sorted(files)})
    else:
        out.print(plain(f"{summary.done} {folder}: {', '.join(sorted(files))}"), soft_wrap=True)
        out.print(plain("\n  ".join([f"{summary.remark}\nNext:", *summary.commands])), soft_wrap=True)
    return 0


def team_schema() -> str:
    return json.dumps(TeamConfig.model_json_schema(), indent=2) + "\n"


def _copied(source: str, folder: Path) -> tuple[dict[str, bytes], _Summary]:
    if source not in bundled_teams():
        raise CannotStart(f"There is no bundled team {source!r}. Choose from {', '.join(bundled_teams())}.")
    files = {path.name: path.read_bytes() for path in (BUNDLED / source).iterdir() if path.is_file()}
    where = shlex.quote(str(folder))
    commands = [
        f"veche team check {where}",
        *([f"veche memory add {where}/memories.jsonl --team {where}"] if "memories.jsonl" in files else []),
        f"veche run {where}/tasks.jsonl --team {where}",
        f"veche eval --team {where}",
    ]
    return files, _Summary(f"Copied the {source} team to", commands)


def _drafted(sample: Path, id_path: str, folder: Path) -> tuple[dict[str, bytes], _Summary]:
    from veche_consumers.cli.teams.drafted import draft_team  # Copying starts sooner without it.

    team, where = draft_team(sample, id_path), shlex.quote(str(folder))
    command = "memory add" if "into" in team.draft.config else "run"
    commands = [
        f"veche team check {where}",
        f"veche {command} {where}/{team.sample} --team {where} --input {team.input}",
    ]
    remark = f"An event's id is {team.draft.config['id']}. If it is not, change `id` in {CONFIG_FILE}.\n"
    if left_out := team.draft.left_out:
        more = f" and {len(left_out) - _SHOWN_PATHS:,} more" * (len(left_out) > _SHOWN_PATHS)
        paths = ", ".join(left_out[:_SHOWN_PATHS])
        remark += f"Left out, since the sample shows no value that a fact can hold: {paths}{more}\n"
    return team.files, _Summary(f"Drafted a team with the input {team.input} in", commands, remark)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    if taken := [name for name in sorted(files) if (folder / name).exists()]:
        raise CannotStart(f"{folder} already has {', '.join(taken)}. Nothing was written.")
    try:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise CannotStart(f"{error.filename}: {error.strerror}.") from error
