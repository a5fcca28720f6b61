"""Which identity provider `veche serve` trusts, and what its tokens allow."""

import ipaddress
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

EVERYONE = "*"

Name = Annotated[str, Field(pattern=r"^\S(.*\S)?$", max_length=200)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_secure(url: str) -> str:
    """Whoever could change a plain HTTP answer on its way could bring their own signing key, or read a token."""
    parts = urlsplit(url)
    if not parts.hostname or not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))):
        raise ValueError("must be an https:// address, or an http:// one on loopback")
    return url


class OidcRole(BaseModel):
    """What a token with this role allows. The fields are the options of `veche key create`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rights: tuple[Literal["read", "ask", "remember", "feedback", "review", "erase"], ...] = Field(min_length=1)
    all_users: bool = False
    source: Literal["web", "user", "tool", "operator"] = "user"
    clearance: Literal["public", "internal", "personal", "restricted"] = "internal"
    facts: bool = False
    teams: frozenset[Name] = frozenset()
    projects: frozenset[Name] = frozenset()

    @model_validator(mode="after")
    def _goes_together(self) -> Self:
        if "review" in self.rights and not (self.all_users and self.source == "operator"):
            raise ValueError('the right "review" needs "all_users": true and "source": "operator"')
        if self.projects and self.all_users:
            raise ValueError('a role with "all_users" reaches every project, so it takes no "projects"')
        return self


class OidcSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, frozen=True)

    public_url: Annotated[str, AfterValidator(lambda url: require_secure(url).rstrip("/"))] | None = Field(
        default=None, description="The address at which people and agents reach the server. OIDC needs it."
    )
    oidc_issuer: Annotated[str, AfterValidator(require_secure)] | None = Field(
        default=None, description="The identity provider, exactly as the `iss` of its tokens. Unset, only keys work."
    )
    oidc_audiences: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="What a token's `aud` may be, beside the public address and its `/mcp`, with commas."
    )
    oidc_client_id: str | None = Field(
        default=None, description="The console's client at the provider. Unset, the console takes only keys."
    )
    oidc_client_secret: SecretStr | None = Field(default=None, description="Its secret, if it is not a public client.")
    oidc_scopes: str = Field(default="openid profile email", description="The scopes that the console asks for.")
    oidc_tenant: Name | None = Field(default=None, description="The tenant of everyone who signs in.")
    oidc_tenant_claim: str | None = Field(default=None, description="Instead, the claim that names each one's tenant.")
    oidc_user_claim: str = Field(default="sub", description="The claim that is a person's `user` in Veche.")
    oidc_roles_claim: str = Field(default="groups", description="The claim that lists a person's roles or groups.")
    oidc_roles: dict[str, OidcRole] = Field(
        default={}, description="What each role allows, as a JSON object. A token with none of them is refused."
    )

    @field_validator("oidc_audiences", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.oidc_issuer:
            if given := sorted(name for name in self.model_fields_set if name.startswith("oidc_")):
                raise ValueError(f"VECHE_{given[0].upper()} needs VECHE_OIDC_ISSUER")
        elif not self.public_url:
            raise ValueError("VECHE_OIDC_ISSUER needs VECHE_PUBLIC_URL, the address at which people reach Veche")
        elif bool(self.oidc_tenant) == bool(self.oidc_tenant_claim):
            raise ValueError("VECHE_OIDC_ISSUER needs either VECHE_OIDC_TENANT or VECHE_OIDC_TENANT_CLAIM")
        elif not self.oidc_roles:
            raise ValueError("VECHE_OIDC_ISSUER needs VECHE_OIDC_ROLES, or no token would allow anything")
        return self
