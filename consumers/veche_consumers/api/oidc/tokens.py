"""Whether a bearer token is the provider's, is meant for Veche, and is still valid."""

from dataclasses import dataclass
from typing import Any

import jwt

from veche_consumers.api.oidc.grants import Claims, key_for
from veche_consumers.api.oidc.provider import Provider
from veche_consumers.oidc_settings import OidcSettings
from veche_pipeline.core.clock import Clock
from veche_schemas.v1.api_pb2 import ApiKey

# By the type of key. None shares a secret, so a public key can never be passed off as one.
_ALGORITHMS = {
    "RSA": ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    "EC": ("ES256", "ES384", "ES512"),
    "OKP": ("EdDSA",),
}
_CLOCK_SKEW_SECONDS = 60
# As Keycloak and Cognito mark them. They can have the audience of an access token, and travel where none would.
_OTHER_TOKENS = (("typ", "ID"), ("typ", "Logout"), ("token_use", "id"))
_FAULTS: dict[type[Exception], str] = {
    jwt.InvalidAudienceError: "is not meant for this server. Its `aud` must be one of: {audiences}",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.ImmatureSignatureError: "is not valid yet",
}


class BadToken(Exception):
    def __init__(self, fault: str) -> None:
        super().__init__(f"This token {fault}.")


@dataclass(frozen=True)
class TokenVerifier:
    settings: OidcSettings
    provider: Provider
    clock: Clock

    @property
    def audiences(self) -> list[str]:
        return [*self.settings.oidc_audiences, *(f"{self.settings.public_url}{path}" for path in ("", "/", "/mcp"))]

    async def find(self, token: str) -> ApiKey:
        """What the token allows, as a key. Raises BadToken, Forbidden or ProviderAway."""
        claims = await self._claims(token)
        if any(claims.get(name) == value for name, value in _OTHER_TOKENS):
            raise BadToken("is not an access token")
        # Checked here, since the allowance for a clock that is ahead must not lengthen a token's life.
        if not isinstance(claims["exp"], int | float) or claims["exp"] <= self.clock().timestamp():
            raise BadToken("has expired")
        return key_for(claims, self.settings)

    async def _claims(self, token: str) -> Claims:
        try:
            header = jwt.get_unverified_header(token)
        except jwt.PyJWTError:
            raise BadToken("is neither one of Veche's keys nor a signed JSON Web Token") from None
        algorithm, key_id = header.get("alg"), header.get("kid")
        if not any(algorithm in family for family in _ALGORITHMS.values()):
            raise BadToken("is not signed with a public-key algorithm")
        for key in (await self.provider.published(key_id)).keys_called(key_id):
            fits = algorithm in _ALGORITHMS.get(key.get("kty", ""), ()) and key.get("alg", algorithm) == algorithm
            if fits and (claims := self._signed_by(key, header["alg"], token)):
                return claims
        raise BadToken("was not signed by the identity provider")

    def _signed_by(self, key: dict[str, Any], algorithm: str, token: str) -> Claims | None:
        try:
            return jwt.decode(
                token,
                jwt.PyJWK(key, algorithm),
                algorithms=[algorithm],
                audience=self.audiences,
                issuer=[self.settings.oidc_issuer or ""],
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud", "sub"], "verify_exp": False},
            )
        except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
            return None
        except jwt.MissingRequiredClaimError as error:
            raise BadToken(f"has no `{error.claim}`") from None
        except jwt.PyJWTError as error:
            fault = _FAULTS.get(type(error), "is malformed")
            raise BadToken(fault.format(audiences=", ".join(self.audiences))) from None
