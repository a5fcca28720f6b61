"""Where the schema registry is, and how to sign in to it."""

from typing import Self

from pydantic import Field, FilePath, HttpUrl, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class RegistrySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, frozen=True)

    registry_url: HttpUrl | None = Field(default=None, description="A schema registry with Confluent's API.")
    registry_username: str = Field(default="", description="The user or API key, for basic authentication.")
    registry_password: SecretStr | None = Field(default=None, description="Its password or secret.")
    registry_token: SecretStr | None = Field(default=None, description="A bearer token, instead of a user.")
    registry_ca_file: FilePath | None = Field(
        default=None, description="The authorities to trust. Unset, the system's."
    )
    registry_cert_file: FilePath | None = Field(default=None, description="A client certificate, for mutual TLS.")
    registry_key_file: FilePath | None = Field(
        default=None, description="Its key, unless the certificate's file holds it."
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.registry_url and (self.registry_url.username or self.registry_url.password):
            raise ValueError("VECHE_REGISTRY_URL holds a user: set VECHE_REGISTRY_USERNAME and _PASSWORD instead")
        if bool(self.registry_username) != bool(self.registry_password) or (
            self.registry_username and self.registry_token
        ):
            raise ValueError("set both VECHE_REGISTRY_USERNAME and VECHE_REGISTRY_PASSWORD, or VECHE_REGISTRY_TOKEN")
        if self.registry_key_file and not self.registry_cert_file:
            raise ValueError("VECHE_REGISTRY_KEY_FILE needs VECHE_REGISTRY_CERT_FILE")
        return self
