"""A small OpenID provider, written from the specifications. Its sign-in page lets in whoever `person` describes."""

import base64
import hashlib
import secrets
import time
from contextlib import asynccontextmanager
from functools import cache

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from yarl import URL

CLIENT = "veche-console"
AUDIENCE = "veche-api"
ROLES = {
    "staff": {"rights": ["ask", "remember", "erase"]},
    "support": {"rights": ["read"], "all_users": True},
    "approvers": {"rights": ["review"], "all_users": True, "source": "operator", "facts": True},
}


@cache
def private_key(name):
    return ec.generate_private_key(ec.SECP256R1()) if name.startswith("ec") else rsa.generate_private_key(65537, 2048)


def _algorithm(name):
    return "ES256" if name.startswith("ec") else "RS256"


class IdentityProvider:
    def __init__(self):
        self.issuer = ""
        self.published = ["first"]
        self.person = {"sub": "7f3a", "preferred_username": "olga", "groups": ["approvers"]}
        self.lifetime = 300
        self.is_away = False
        self.requests = []
        self._codes, self._refresh_tokens = {}, set()

    @property
    def settings(self):
        known = {"oidc_issuer": self.issuer, "oidc_client_id": CLIENT, "oidc_audiences": AUDIENCE}
        return known | {"oidc_tenant": "acme", "oidc_roles": ROLES}

    def token(self, *, key=None, kid=None, **claims):
        """A claim that is None is left out."""
        key = key or self.published[-1]
        usual = {"iss": self.issuer, "aud": AUDIENCE, "exp": time.time() + self.lifetime, "jti": secrets.token_hex(4)}
        claims = {name: value for name, value in (usual | self.person | claims).items() if value is not None}
        return jwt.encode(claims, private_key(key), _algorithm(key), headers={"kid": kid or key})

    async def handle(self, request):
        name = request.path.rpartition("/")[2].replace("-", "_")
        self.requests.append(name)
        return web.Response(status=503) if self.is_away else await getattr(self, f"_{name}")(request)

    async def _openid_configuration(self, _):
        pages = {"authorization_endpoint": "authorize", "token_endpoint": "token", "end_session_endpoint": "logout"}
        endpoints = {name: f"{self.issuer}/{page}" for name, page in (pages | {"jwks_uri": "keys"}).items()}
        return web.json_response({"issuer": self.issuer, **endpoints})

    async def _keys(self, _):
        def public(name):
            return jwt.get_algorithm_by_name(_algorithm(name)).to_jwk(private_key(name).public_key(), as_dict=True)

        return web.json_response({"keys": [public(name) | {"kid": name} for name in self.published]})

    async def _authorize(self, request):
        asked = request.query
        assert (asked["client_id"], asked["response_type"], asked["code_challenge_method"]) == (CLIENT, "code", "S256")
        self._codes[code := secrets.token_urlsafe()] = asked["code_challenge"], asked["redirect_uri"]
        answer = {"code": code} if self.person else {"error": "access_denied"}
        raise web.HTTPFound(URL(asked["redirect_uri"]).with_query(answer | {"state": asked["state"]}))

    async def _token(self, request):
        form = await request.post()
        if form["grant_type"] == "refresh_token":
            is_good = form["refresh_token"] in self._refresh_tokens
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            is_good = self._codes.pop(form["code"], None) == (challenge, form["redirect_uri"])
        if not is_good or form["client_id"] != CLIENT:
            return web.json_response({"error": "invalid_grant"}, status=400)
        self._refresh_tokens = {refresh_token := secrets.token_urlsafe()}
        tokens = {"access_token": self.token(), "id_token": self.token(aud=CLIENT), "refresh_token": refresh_token}
        return web.json_response(tokens | {"token_type": "Bearer"})

    async def _logout(self, request):
        self.end_sessions()
        raise web.HTTPFound(request.query["post_logout_redirect_uri"])

    def end_sessions(self):
        self._refresh_tokens = set()


@asynccontextmanager
async def identity_provider():
    provider, app = IdentityProvider(), web.Application()
    app.router.add_route("*", "/{page:.*}", provider.handle)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    provider.issuer = f"http://127.0.0.1:{runner.addresses[0][1]}/realm"
    try:
        yield provider
    finally:
        await runner.cleanup()
