import base64
import hashlib
import hmac
import json
import time
from contextlib import asynccontextmanager

import jwt
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.clock import MovableClock
from tests.support.identity_provider import CLIENT, identity_provider, private_key
from tests.support.server import OUTAGE, fact, mcp_client, ok, refused, served
from veche_consumers.api.oidc.grants import key_for
from veche_consumers.api_settings import ApiSettings
from veche_consumers.diagnosis.oidc import check_provider
from veche_consumers.settings import Settings, read
from veche_pipeline.core.callers import Forbidden
from veche_pipeline.core.clock import system_clock
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import to_dict

PUBLIC = "https://veche.example.com"
SETTINGS = {"public_url": PUBLIC, "oidc_issuer": "https://id.example.com", "oidc_tenant": "acme"}


@pytest.fixture
async def provider():
    async with identity_provider() as provider:
        yield provider


@pytest.fixture
def start(provider, dsn, tmp_path):
    @asynccontextmanager
    async def start(clock=system_clock):
        settings = Settings(postgres=dsn, data=tmp_path, team="support")
        async with served(settings, clock=clock, public_url=PUBLIC, **provider.settings) as acme:
            yield acme

    return start


async def me(acme, token):
    return await (await acme.holding(token)).get("/v1/me")


def signed_with_the_public_key(token):
    header = base64.urlsafe_b64encode(b'{"alg": "HS256", "kid": "first"}').rstrip(b"=")
    signed = header + b"." + token.split(".")[1].encode()
    public = private_key("first").public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    return (signed + b"." + base64.urlsafe_b64encode(hmac.digest(public, signed, hashlib.sha256)).rstrip(b"=")).decode()


async def test_a_token_works_as_a_key_does_and_is_on_record(provider, start):
    async with start() as acme:
        ana = await acme.holding(provider.token(sub="ana", preferred_username="Ana B.", groups=["staff"]))
        receipt = ok(await ana.post("/v1/memories", json=fact("Ana cycles to work.")))
        assert refused(await ana.get("/v1/review"))[0] == refused(await ana.get("/v1/tasks?user=ben"))[0] == 403
        async with mcp_client(ana) as agent:
            asked = await agent.call_tool("ask", {"ask": ["Outage(t)"]})
        olga = await acme.holding(provider.token())
        trace = ok(await olga.get(f"/v1/tasks/{asked.structured_content['task_id']}/trace"))["brief"]
        assert (trace["actor"], trace["task"]["tenant"], trace["task"]["user"]) == ("Ana B. (oidc ana)", "acme", "ana")
        ok(await olga.post("/v1/memory-commands", json={"retract": {"id": receipt["id"]}}))
        assert ok(await olga.get(f"/v1/memories/{receipt['id']}"))["changes"][-1]["actor"] == "olga (oidc 7f3a)"
        ok(await (await acme.operator()).post("/v1/tasks", json=OUTAGE))


async def test_only_a_valid_access_token_for_this_server_gets_in(provider, start):
    good = provider.token()
    header, _, signature = good.split(".")
    bad = {
        "expired": [provider.token(exp=time.time() - 1), provider.token(exp="never")],
        "not valid yet": [provider.token(nbf=time.time() + 600)],
        "not signed by": [
            provider.token(key="stranger", kid="first"),
            provider.token(key="stranger"),
            provider.token(key="ec", kid="first"),
            f"{header}.{provider.token(sub='boss').split('.')[1]}.{signature}",
        ],
        "public-key algorithm": [
            jwt.encode(jwt.decode(good, options={"verify_signature": False}), None, "none"),
            signed_with_the_public_key(good),
        ],
        "another issuer": [provider.token(iss=provider.issuer[:-1]), provider.token(iss="https://id.example.com")],
        "not meant for this server": [provider.token(aud="payroll"), provider.token(aud=[CLIENT, "account"])],
        "not an access token": [provider.token(typ="ID")],
        "has no": [provider.token(**{claim: None}) for claim in ("exp", "aud", "iss", "sub")],
        "neither": ["nonsense", "a.b.c"],
        "unknown, expired or revoked": ["veche_0"],
    }
    async with start() as acme:
        for token in (good, provider.token(aud=f"{PUBLIC}/mcp"), provider.token(aud=["account", PUBLIC])):
            assert ok(await me(acme, token))["key"]["subject"] == "7f3a"
        for cause, tokens in bad.items():
            for token in tokens:
                for response in (await me(acme, token), await (await acme.holding(token)).post("/mcp", json={})):
                    assert cause in ok(response, 401)["detail"]
        assert "none of Veche's roles" in ok(await me(acme, provider.token(groups=["sales", "*"])), 403)["detail"]
    assert provider.requests.count("keys") <= 2


async def test_keys_rotate_and_an_outage_stops_nobody_who_could_be_checked(provider, start):
    clock, provider.lifetime, provider.is_away = MovableClock(), 10**6, True
    first, second = provider.token(), provider.token(key="ec-second")
    async with start(clock) as acme:
        assert "identity provider" in ok(await me(acme, first), 503)["detail"]
        ok(await me(acme, await acme.secret()))
        provider.is_away = False
        clock.advance(seconds=6)
        ok(await me(acme, first))

        provider.published.append("ec-second")
        clock.advance(seconds=6)
        ok(await me(acme, second))
        provider.published.remove("first")
        clock.advance(minutes=6)
        ok(await me(acme, first), 401)

        provider.is_away = True
        clock.advance(hours=23)
        ok(await me(acme, second))
        ok(await me(acme, provider.token(key="third")), 503)
        clock.advance(hours=2)
        ok(await me(acme, second), 503)


async def test_an_mcp_client_is_told_where_to_get_a_token(provider, start):
    async with start() as acme:
        stranger = await acme.holding(None)
        challenge = (await stranger.post("/mcp", json={})).headers["www-authenticate"]
        assert challenge == f'Bearer resource_metadata="{PUBLIC}/.well-known/oauth-protected-resource/mcp"'
        metadata = ok(await stranger.get("/.well-known/oauth-protected-resource/mcp"))
        assert (metadata["resource"], metadata["authorization_servers"]) == (f"{PUBLIC}/mcp", [provider.issuer])
        assert (await stranger.post("/mcp", json={}, headers={"Origin": PUBLIC})).status_code == 401
        assert refused(await stranger.post("/sign-in", json={"code": "c", "code_verifier": "v"}))[0] == 401
        assert refused(await stranger.post("/sign-in", json={"code": "c" * 10**5}))[0] == 413


def granted(claims, roles, **settings):
    key = key_for({"sub": "s1", "exp": 2**31} | claims, ApiSettings(**SETTINGS | settings, oidc_roles=roles))
    return to_dict(key)


def test_roles_add_up_only_within_one_reach():
    roles = {
        "*": {"rights": ["ask", "erase"], "clearance": "restricted"},
        "billing": {"rights": ["review"], "all_users": True, "source": "operator", "teams": ["billing"]},
        "support": {"rights": ["read"], "all_users": True},
        "raters": {"rights": ["feedback"], "all_users": True, "clearance": "personal"},
    }
    anyone = granted({}, roles)
    assert (anyone["user"], anyone["rights"]) == ("s1", ["RIGHT_READ", "RIGHT_ASK", "RIGHT_ERASE"])
    lead = granted({"groups": ["billing", "support", "raters"]}, roles)
    assert (lead["user"], lead["teams"], lead["rights"]) == ("", [], ["RIGHT_READ", "RIGHT_FEEDBACK"])
    assert (lead["clearance"], lead["highest_source"]) == ("SENSITIVITY_PERSONAL", "SOURCE_USER")


def test_the_same_grants_in_several_teams_open_all_of_them():
    approver = {"rights": ["review"], "all_users": True, "source": "operator"}
    roles = {team: approver | {"teams": [team]} for team in ("billing", "travel", "hardware")}
    roles["audit"] = {"rights": ["read"], "all_users": True, "teams": ["payroll"]}
    roles["own"] = {"rights": ["read"], "teams": ["legal"]}
    assert granted({"groups": ["billing", "travel", "audit"]}, roles)["teams"] == ["billing", "travel"]
    assert granted({"groups": ["own", "audit"]}, roles)["teams"] == ["payroll"]


def test_claims_name_the_tenant_the_user_and_the_roles():
    roles = {"staff": {"rights": ["read"]}}
    mapping = {"oidc_tenant": None, "oidc_tenant_claim": "https://example.com/org", "oidc_user_claim": "email"}
    mapping["oidc_roles_claim"] = "realm_access.roles"
    claims = {"https://example.com/org": ["acme"], "email": "ana@example.com", "email_verified": True}
    claims["realm_access"] = {"roles": ["staff"]}
    key = granted(claims, roles, **mapping)
    assert (key["tenant"], key["user"]) == ("acme", "ana@example.com")
    for flaw in (
        *({"https://example.com/org": value} for value in (None, "", " ", ["acme", "globex"], 7)),
        *({"email": value} for value in (None, "", "a\0", "\ud800")),
        {"email_verified": False},
        {"realm_access": {"roles": "staffing"}},
        {"realm_access": ["staff"]},
    ):
        with pytest.raises(Forbidden):
            granted(claims | flaw, roles, **mapping)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"oidc_issuer": "http://id.example.com"}, "VECHE_OIDC_ISSUER: must be an https"),
        ({"oidc_issuer": ""}, "needs VECHE_OIDC_ISSUER"),
        ({"public_url": ""}, "needs VECHE_PUBLIC_URL"),
        ({"oidc_tenant_claim": "org"}, "either VECHE_OIDC_TENANT or"),
        ({"oidc_roles": "{}"}, "needs VECHE_OIDC_ROLES"),
        ({"oidc_roles": '{"boss": {"rights": ["review"], "source": "operator"}}'}, "boss: .*all_users"),
        ({"oidc_roles": '{"boss": {"rights": ["read"], "clearence": "public"}}'}, "boss: clearence"),
    ],
)
def test_unsafe_or_incomplete_settings_stop_the_start(monkeypatch, change, named):
    for name, value in (SETTINGS | {"oidc_roles": '{"*": {"rights": ["read"]}}'} | change).items():
        monkeypatch.setenv(f"VECHE_{name.upper()}", value)
    with pytest.raises(CannotStart, match=named):
        read(ApiSettings)


async def test_the_doctor_checks_the_provider(provider, monkeypatch):
    for name, value in (provider.settings | {"public_url": PUBLIC}).items():
        monkeypatch.setenv(f"VECHE_{name.upper()}", value if isinstance(value, str) else json.dumps(value))
    assert f"redirect to {PUBLIC}/" in await check_provider()
    monkeypatch.setenv("VECHE_OIDC_ISSUER", f"{provider.issuer}/")
    with pytest.raises(CannotStart, match="must be exactly that"):
        await check_provider()
