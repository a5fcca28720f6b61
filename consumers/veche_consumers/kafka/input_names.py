"""An input's name across all teams, as groups, metrics, logs and dead letters have it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veche_consumers.settings import Settings
from veche_pipeline.teams.inputs.config import InputConfig
from veche_pipeline.teams.team import Team


class InputName(NamedTuple):
    team: str
    input: str

    def __str__(self) -> str:
        return f"input.{self.team}.{self.input}"

    def group(self, settings: Settings) -> str:
        return f"{settings.prefix}.{self}"


KafkaInputs = Mapping[InputName, InputConfig]


def kafka_inputs(teams: Iterable[Team]) -> dict[InputName, InputConfig]:
    """Those that read a topic."""
    return {
        InputName(team.served_as, name): config
        for team in teams
        for name, config in team.config.inputs.items()
        if config.topic
    }
