"""The limits of `veche serve`."""

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class ApiSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, frozen=True)

    api_requests_per_minute: PositiveInt = Field(
        default=30_000, description="The most requests that one key may make of one server in a minute."
    )
    api_body_bytes: PositiveInt = Field(default=32 * 2**20, description="The largest body of a request.")
