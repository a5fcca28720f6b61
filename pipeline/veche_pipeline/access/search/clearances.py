"""The clearance that each version of a team needs of those who read its work."""

from veche_pipeline.access.search.sql import SQL
from veche_pipeline.database.pool import Connection, Pool
from veche_pipeline.teams.config import CONFIG_FILE, TeamConfig
from veche_pipeline.teams.yaml_file import YamlFile
from veche_schemas.errors import CannotStart
from veche_schemas.v1.memory_pb2 import SENSITIVITY_RESTRICTED, SENSITIVITY_UNSPECIFIED, Sensitivity


class Clearances:
    """Reads only team.yaml. A year's tasks can have hundreds of versions, and an ontology takes seconds to load."""

    def __init__(self) -> None:
        self._known: dict[str, Sensitivity.ValueType] = {"": SENSITIVITY_UNSPECIFIED}

    async def of(self, database: Pool | Connection, version: str) -> Sensitivity.ValueType:
        if version not in self._known:
            stored = await database.fetchrow(SQL["team_config"], version, CONFIG_FILE)
            self._known[version] = _clearance(stored[0] or b"") if stored else SENSITIVITY_RESTRICTED
        return self._known[version]


def _clearance(config: bytes) -> Sensitivity.ValueType:
    try:
        return YamlFile(CONFIG_FILE, config).parse(TeamConfig).memory.highest_sensitivity
    except CannotStart:  # A later release wrote it, and it may have read anything.
        return SENSITIVITY_RESTRICTED
