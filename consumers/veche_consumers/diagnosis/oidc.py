"""Whether the identity provider answers, and has what signing in needs."""

from veche_consumers.api.oidc.provider import ProviderAway, open_provider
from veche_consumers.diagnosis.findings import advice
from veche_consumers.oidc_settings import OidcSettings
from veche_consumers.settings import read
from veche_pipeline.core.clock import system_clock
from veche_schemas.errors import CannotStart


async def check_provider() -> str:
    settings = read(OidcSettings)
    if not settings.oidc_issuer:
        return "none is set, so only keys sign in"
    try:
        async with open_provider(settings, system_clock) as provider:
            published = await provider.published()
    except ProviderAway as error:
        raise CannotStart(f"VECHE_OIDC_ISSUER: {advice(error) or error}") from error
    endpoints = published.endpoints
    if not published.keys:
        raise CannotStart("VECHE_OIDC_ISSUER: it publishes no signing key, so no token could be checked.")
    seen = f"{settings.oidc_issuer} (signing keys: {len(published.keys)}); roles: {', '.join(settings.oidc_roles)}"
    if not settings.oidc_client_id:
        return f"{seen}; the console takes only keys"
    if not (endpoints.authorization_endpoint and endpoints.token_endpoint):
        raise CannotStart("VECHE_OIDC_CLIENT_ID: the provider has no page for signing in.")
    return f"{seen}; its client {settings.oidc_client_id} must allow the redirect to {settings.public_url}/"
