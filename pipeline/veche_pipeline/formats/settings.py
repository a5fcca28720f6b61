"""Where the schema registry is, and how to sign in to it."""

from typing import Self

from pydantic import Field, FilePath, HttpUrl, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class RegistrySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_REGISTRY_", env_ignore_empty=True, frozen=True)

    url: HttpUrl | None = Field(default=None, description="A schema registry with Confluent's API.")
    username: str = Field(default="", description="The user or API key, for basic authentication.")
    password: SecretStr | None = Field(default=None, description="Its password or secret.")
    token: SecretStr | None = Field(default=None, description="A bearer token, instead of a user.")
    ca_file: FilePath | None = Field(default=None, description="The authorities to trust. Unset, the system's.")
    cert_file: FilePath | None = Field(default=None, description="A client certificate, for mutual TLS.")
    key_file: FilePath | None = Field(default=None, description="Its key, unless the certificate's file holds it.")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.url and (self.url.username or self.url.password):
            raise ValueError("VECHE_REGISTRY_URL holds a user: set VECHE_REGISTRY_USERNAME and _PASSWORD instead")
        if bool(self.username) != bool(self.password) or (self.username and self.token):
            raise ValueError("set both VECHE_REGISTRY_USERNAME and VECHE_REGISTRY_PASSWORD, or VECHE_REGISTRY_TOKEN")
        if self.key_file and not self.cert_file:
            raise ValueError("VECHE_REGISTRY_KEY_FILE needs VECHE_REGISTRY_CERT_FILE")
        return self
