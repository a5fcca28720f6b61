"""Where language models are, and how hard one process may press them."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, JsonValue, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

_SET_BY_VECHE = ("model", "messages", "tools", "response_format", "stream", "max_tokens", "max_completion_tokens")


def _adds_only(body: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if taken := [name for name in _SET_BY_VECHE if name in body]:
        raise ValueError(f"an extra body cannot set {taken[0]}, which Veche sets from the agent's contract")
    return body


ExtraBody = Annotated[dict[str, JsonValue], AfterValidator(_adds_only)]


class EndpointSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: HttpUrl
    model: str
    key: SecretStr | None = None
    api: str = "openai"
    extra_body: ExtraBody = {}


class ChatSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, hide_input_in_errors=True)

    model_url: HttpUrl | None = Field(
        default=None,
        description="An OpenAI-compatible endpoint, such as http://localhost:8080/v1. Unset, roles are extractive.",
    )
    model: str = Field(default="", description="The model for agents that name none. Required with VECHE_MODEL_URL.")
    model_key: SecretStr | None = Field(default=None, description="The endpoint's API key, if it needs one.")
    model_api: str = Field(default="openai", description="The API that the endpoint speaks. Only `openai` is built in.")
    model_extra_body: ExtraBody = Field(
        default={}, description='More fields for each request to that endpoint, as JSON: {"reasoning_effort": "low"}.'
    )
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

    def every_endpoint(self) -> dict[str | None, EndpointSettings]:
        """By name, with None for the default. Empty when no endpoint is set."""
        if self.model_url is None:
            return {}
        default = EndpointSettings(
            url=self.model_url,
            model=self.model,
            key=self.model_key,
            api=self.model_api,
            extra_body=self.model_extra_body,
        )
        return {None: default} | self.model_endpoints
