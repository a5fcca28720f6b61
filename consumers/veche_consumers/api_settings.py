"""The settings of `veche serve`."""

from pydantic import Field, PositiveInt

from veche_consumers.oidc_settings import OidcSettings


class ApiSettings(OidcSettings):
    api_requests_per_minute: PositiveInt = Field(
        default=30_000, description="The most requests that one key or person may make of one server in a minute."
    )
    api_body_bytes: PositiveInt = Field(default=32 * 2**20, description="The largest body of a request.")
