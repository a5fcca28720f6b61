"""What a deployment allows its teams."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class TeamSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True)

    team_code: bool = Field(
        default=True, description="Whether this process may run a team's tools.py. False leaves the built-in tools."
    )
