"""Where language models are, and how hard one process may press them."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class EndpointSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: HttpUrl
    model: str
    key: SecretStr | None = None


class ChatSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, hide_input_in_errors=True)

    model_url: HttpUrl | None = Field(
        default=None,
        description="An OpenAI-compatible endpoint, such as http://localhost:8080/v1. Unset, roles are extractive.",
    )
    model: str = Field(default="", description="The model for agents that name none. Required with VECHE_MODEL_URL.")
    model_key: SecretStr | None = Field(default=None, description="The endpoint's API key, if it needs one.")
    model_endpoints: dict[str, EndpointSettings] = Field(
        default={},
        description='More endpoints that agents can name, as JSON: {"local": {"url": ..., "model": ..., "key": ...}}.',
    )
    model_concurrency: int = Field(default=512, ge=1, description="The most calls in flight to one endpoint.")
    model_calls_per_minute: float | None = Field(
        default=None, gt=0, description="The most calls that this process starts on one endpoint in a minute."
    )
    model_timeout_seconds: float = Field(default=60, gt=0, description="How long one call may take before a retry.")

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if self.model_url and not self.model:
            raise ValueError("VECHE_MODEL_URL is set, so VECHE_MODEL must name the model to ask")
        if self.model_endpoints and not self.model_url:
            raise ValueError("VECHE_MODEL_ENDPOINTS is set, so VECHE_MODEL_URL must give the default endpoint")
        return self
