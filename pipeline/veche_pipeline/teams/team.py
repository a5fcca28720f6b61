"""One version of a team: its files, and what they mean."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from veche_ontology import Ontology
from veche_pipeline.teams.config import TeamConfig
from veche_pipeline.teams.yaml_file import YamlFile
from veche_schemas.errors import CannotStart

BUNDLED = Path(__file__).parent / "bundled"
CONFIG_FILE = "team.yaml"
RULE_TESTS_FILE = "rule-tests.yaml"
TOOLS_FILE = "tools.py"
ONTOLOGY_SUFFIXES = frozenset({".ttl", ".owl", ".rdf", ".nt", ".swrl"})


@dataclass(frozen=True, eq=False)
class Team:
    name: str
    version: str
    files: Mapping[str, bytes] = field(repr=False)
    config: TeamConfig = field(repr=False)
    ontology: Ontology = field(repr=False)

    @classmethod
    def from_files(cls, name: str, files: Mapping[str, bytes]) -> Self:
        """Raises CannotStart with the file and line at fault."""
        config = YamlFile(CONFIG_FILE, files.get(CONFIG_FILE, b"")).parse(TeamConfig)
        ontology = Ontology.load({path: content for path, content in files.items() if _is_ontology(path)})
        return cls(name, _version(files), files, config, ontology)


def bundled_teams() -> list[str]:
    return sorted(config.parent.name for config in BUNDLED.glob(f"*/{CONFIG_FILE}"))


def team_folder(name_or_dir: str | Path) -> Path:
    """A bare bundled name means the bundled team, wherever the command runs. `./support` means the folder."""
    if isinstance(name_or_dir, str) and name_or_dir in bundled_teams():
        return BUNDLED / name_or_dir
    folder = Path(name_or_dir).expanduser()
    if not folder.is_dir():
        raise CannotStart(f"The team '{name_or_dir}' is neither a folder nor one of {', '.join(bundled_teams())}.")
    return folder


def load_team(name_or_dir: str | Path) -> Team:
    """Raises CannotStart with the file and line at fault."""
    folder = team_folder(name_or_dir)
    return Team.from_files(folder.resolve().name, _read_files(folder))


def _read_files(folder: Path) -> dict[str, bytes]:
    visible = (path for path in sorted(folder.rglob("*")) if path.is_file())
    names = [path.relative_to(folder).as_posix() for path in visible]
    try:
        return {name: (folder / name).read_bytes() for name in names if _belongs(name)}
    except OSError as error:
        raise CannotStart(f"{error.filename}: {error.strerror}.") from error


def _belongs(name: str) -> bool:
    hidden = any(part.startswith(".") for part in PurePosixPath(name).parts)
    return not hidden and (name in (CONFIG_FILE, RULE_TESTS_FILE, TOOLS_FILE) or _is_ontology(name))


def _is_ontology(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in ONTOLOGY_SUFFIXES


def _version(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:16]
