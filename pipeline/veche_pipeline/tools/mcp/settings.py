"""The MCP servers that a deployment lets its teams use."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, SecretStr, StringConstraints
from pydantic_settings import BaseSettings, SettingsConfigDict


def _fits_a_header(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a key or a header's value must be one line of ASCII")
    return SecretStr(text)


_HeaderValue = Annotated[SecretStr, AfterValidator(_fits_a_header)]
_ServerName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]


class McpServerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: HttpUrl
    key: _HeaderValue | None = None
    headers: dict[str, _HeaderValue] = {}
    tools: frozenset[str] | None = None  # The only ones that teams may list. None allows all.
    tenants: frozenset[str] | None = None  # The only ones whose tasks may use it. None allows all.
    timeout_seconds: float = Field(default=30, gt=0)


class McpSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, hide_input_in_errors=True)

    mcp_servers: dict[_ServerName, McpServerSettings] = Field(
        default={},
        description='MCP servers whose tools teams may list, as JSON: {"crm": {"url": ..., "key": ...}}.',
    )
