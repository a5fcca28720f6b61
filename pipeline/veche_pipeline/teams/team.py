"""One version of a team: its files, and what they mean."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import yaml

from veche_ontology import Ontology
from veche_ontology.language.files import ONTOLOGY_SUFFIXES, RULE_SUFFIX
from veche_ontology.language.vocabulary import Vocabulary
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.formats.decoding import SCHEMA_SUFFIXES
from veche_pipeline.teams.coherence import config_faults, schema_faults, tool_faults
from veche_pipeline.teams.config import CONFIG_FILE, TeamConfig
from veche_pipeline.teams.contract import Agent
from veche_pipeline.teams.inputs.mapping import Input
from veche_pipeline.teams.tool_catalog import BUILT_IN_NAMES, STANDARD, TOOLS_FILE, load_tools
from veche_pipeline.teams.yaml_file import YamlFile
from veche_pipeline.tools.definition import Inspector, Tool
from veche_pipeline.tools.mcp.names import mcp_tool_name
from veche_schemas.errors import CannotStart, Failure, Invalid
from veche_schemas.files import files_under, read_bytes
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL

BUNDLED = Path(__file__).parent / "bundled"
RULE_TESTS_FILE = "rule-tests.yaml"
MOST_FILES = 1000
MOST_BYTES = 64 * 2**20

_NAMED_FILES = (CONFIG_FILE, RULE_TESTS_FILE, TOOLS_FILE)


@dataclass(frozen=True, eq=False)
class Team:
    name: str  # Of the folder that it came from.
    version: str
    files: Mapping[str, bytes] = field(repr=False)
    config: TeamConfig = field(repr=False)
    ontology: Ontology = field(repr=False)
    served_as: str = DEFAULT_NAME  # What tasks call it.
    # For a further team: what the names stand for in the memories of release 0.1.0, which record no IRIs.
    release_vocabulary: Vocabulary | None = field(default=None, repr=False)

    @classmethod
    def from_files(cls, name: str, files: Mapping[str, bytes]) -> Self:
        """Runs none of the team's code. Raises CannotStart with the file and line at fault."""
        source = YamlFile(CONFIG_FILE, files.get(CONFIG_FILE, b""))
        config, ontology = source.parse(TeamConfig), Ontology.load(files)
        source.refuse(config_faults(config, ontology))
        source.refuse(schema_faults(config, files))
        return cls(name, _version(files), files, config, ontology)

    def with_config(self, config: Mapping[str, object]) -> Self:
        """Another version, whose team.yaml holds `config`."""
        files = {**self.files, CONFIG_FILE: yaml.safe_dump(config, sort_keys=False).encode()}
        return self.from_files(self.name, files).serving(self.served_as)

    def serving(self, name: str) -> Self:
        """The same version, as the team that tasks call `name`. Empty means the default team."""
        name = name or DEFAULT_NAME
        return self if name == self.served_as else replace(self, served_as=name)

    @cached_property
    def tools(self) -> Mapping[str, Tool | Inspector]:
        """Its own tools and the bundled inspectors. The first use runs tools.py, and may raise CannotStart."""
        tools = STANDARD | (load_tools(self.files[TOOLS_FILE], self.version) if TOOLS_FILE in self.files else {})
        YamlFile(CONFIG_FILE, self.files.get(CONFIG_FILE, b"")).refuse(tool_faults(self.config, tools))
        return tools

    @cached_property
    def inputs(self) -> Mapping[str, Input]:
        return {name: Input(name, config, self.ontology, self.files) for name, config in self.config.inputs.items()}

    def input(self, name: str) -> Input:
        """Raises Invalid, naming those that it has."""
        if name not in self.inputs:
            known = f"Its inputs are {', '.join(self.inputs)}." if self.inputs else "Its team.yaml lists none."
            raise Invalid(f"The team has no input {name[:80]!r}. {known}", field="input")
        return self.inputs[name]

    @cached_property
    def remembered_may_clash(self) -> bool:
        """Whether the facts that its decisions leave could ever contradict others."""
        return self.ontology.may_contradict(self.config.remember)

    def tools_of(self, agent: Agent) -> list[Tool | Inspector]:
        """All but the built-in tools and those of MCP servers. Raises Failure when this process cannot load one."""
        own = [name for name in agent.tools if name not in BUILT_IN_NAMES and not mcp_tool_name(name)]
        try:
            return [STANDARD.get(name) or self.tools[name] for name in own]
        except CannotStart as error:
            raise Failure(ERROR_CODE_INTERNAL, str(error)) from error


def bundled_teams() -> list[str]:
    return sorted(config.parent.name for config in BUNDLED.glob(f"*/{CONFIG_FILE}"))


def team_folder(name_or_dir: str | Path) -> Path:
    """A bare bundled name means the bundled team, unless a folder of that name here holds a team's files."""
    is_bundled = isinstance(name_or_dir, str) and name_or_dir in bundled_teams()
    if is_bundled and not any(_belongs(path.name) for path in Path(name_or_dir).glob("*")):
        return BUNDLED / name_or_dir
    folder = Path(name_or_dir).expanduser()
    if not folder.is_dir():
        raise CannotStart(f"The team '{name_or_dir}' is neither a folder nor one of {', '.join(bundled_teams())}.")
    return folder


def load_team(name_or_dir: str | Path) -> Team:
    """Also runs the team's tools.py, if it has one. Raises CannotStart with the file and line at fault."""
    folder = team_folder(name_or_dir)
    team = Team.from_files(folder.resolve().name, _read(folder))
    _ = team.tools
    return team


def _read(folder: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = MOST_BYTES
    for path in files_under(folder):
        name = path.relative_to(folder).as_posix()
        if _belongs(name):
            room -= path.stat().st_size if path.exists() else 0
            if room < 0 or len(files) == MOST_FILES:
                limit = f"{MOST_FILES:,} files and {MOST_BYTES // 2**20} MiB"
                raise CannotStart(f"{path}: with this file the team is larger than its limit of {limit}.")
            files[name] = read_bytes(path)
        elif _belongs(meant := name.lower().removesuffix(".txt").replace(".yml", ".yaml").replace("_", "-")):
            raise CannotStart(f"{path} would be ignored. Rename it to {meant}.")
    return files


def _belongs(name: str) -> bool:
    return name in _NAMED_FILES or name.lower().endswith((*ONTOLOGY_SUFFIXES, RULE_SUFFIX, *SCHEMA_SUFFIXES))


def _version(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name}\0{len(content)}\0".encode())
        digest.update(content)
    return digest.hexdigest()[:16]
