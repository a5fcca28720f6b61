"""Where the index lives, and how much a process keeps at hand."""

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class MemorySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True)

    qdrant: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        description="The URL of a Qdrant server. Without one, each process keeps a Qdrant Edge replica.",
    )
    qdrant_key: SecretStr | None = Field(default=None, description="The Qdrant server's API key.")
    memory_cache: int = Field(
        default=30_000, ge=100, description="How many hot memories a process keeps. Each takes about 5 kB."
    )
