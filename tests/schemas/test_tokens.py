"""OAUTHBEARER against a real broker, which ends each connection when its token expires."""

import asyncio
import base64
import json
import os
import sys
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from pydantic import ValidationError

from tests.support.deployment import until
from tests.support.samples import question, ticket
from veche_consumers.diagnosis.kafka import check_brokers
from veche_consumers.settings import Settings
from veche_schemas.client import Client
from veche_schemas.errors import CannotStart
from veche_schemas.tokens import MskIam, NoToken, Token, Tokens


def unsigned_jwt(seconds):
    parts = {"alg": "none"}, {"sub": "veche", "iat": time.time() - 1, "exp": time.time() + seconds}
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


@dataclass
class Issuer:
    url: str = ""
    life_seconds: int = 4
    expiries: list = field(default_factory=list)

    async def grant(self, request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"veche:s%3Acret").decode():
            return web.json_response({"error": "invalid_client"}, status=401)
        assert dict(await request.post()) == {"grant_type": "client_credentials", "scope": "kafka"}
        self.expiries.append(time.time() + self.life_seconds)
        return web.json_response({"access_token": unsigned_jwt(self.life_seconds), "expires_in": self.life_seconds})


@pytest.fixture
async def issuer():
    issuer, app = Issuer(), web.Application()
    app.router.add_post("/token", issuer.grant)
    async with Server(app) as server:
        issuer.url = str(server.make_url("/token"))
        yield issuer


@pytest.fixture
def listener(broker):
    return {"kafka": broker.listener("oauth"), "kafka_ca": broker.certificates.ca}


def credentials(issuer, secret="s:cret"):
    login = {"kafka_username": "veche", "kafka_password": secret}
    return login | {"kafka_token_url": issuer.url, "kafka_token_scope": "kafka"}


async def test_a_worker_and_a_client_go_on_when_their_token_expires(deployment, listener, issuer):
    await deployment.set_up(**listener, **credentials(issuer), kafka_token_extensions="logicalCluster=lkc-1, pool=p")
    async with deployment.worker() as worker, Client(deployment.settings()) as client:
        assert "high" in (await client.submit(ticket("before"), seconds=60)).answer
        generations = [each.client._coordinator.generation for each in worker.health.consumers]
        first_expiry, issued = issuer.expiries[-1], len(issuer.expiries)
        await until(lambda: time.time() > first_expiry + 1)
        assert "six" in (await client.submit(question("after"), seconds=60)).answer
        # Only a new connection asks for a token, so the broker did end the old ones.
        assert len(issuer.expiries) > issued
        assert [each.client._coordinator.generation for each in worker.health.consumers] == generations
    assert sum((await deployment.committed("intake")).values()) >= 2


async def test_a_token_file_is_read_again_after_it_was_replaced(deployment, listener, tmp_path):
    (file := tmp_path / "token").write_text(unsigned_jwt(600))
    await deployment.set_up(**listener, kafka_token_file=file)
    file.write_text(unsigned_jwt(-5))
    with pytest.raises(CannotStart, match="refused the token"):
        await check_brokers(deployment.settings())
    with pytest.raises(CannotStart, match="refused the token"):
        await Client(deployment.settings()).__aenter__()
    file.write_text(f"\ufeff{unsigned_jwt(600)}\r\n")
    assert "SASL_SSL" in await check_brokers(deployment.settings())


async def test_a_worker_waits_while_its_token_file_is_stale(deployment, listener, tmp_path, caplog):
    (file := tmp_path / "token").write_text(unsigned_jwt(600))
    await deployment.set_up()
    async with (
        deployment.worker(["intake"], **listener, kafka_token_file=file) as worker,
        deployment.client() as client,
    ):
        file.write_text(unsigned_jwt(-5))
        for connection in [*worker.health.consumers[0].client._client._conns.values()]:
            connection.close()
        await until(lambda: "refused the token" in caplog.text)
        answer = asyncio.create_task(client.submit(ticket(), seconds=60))
        file.write_text(unsigned_jwt(600))
        assert "high" in (await answer).answer


async def test_a_wrong_secret_is_named(listener, issuer):
    with pytest.raises(CannotStart, match=r"TOKEN_URL answered 401\. Check VECHE_KAFKA_USERNAME"):
        async with Client(Settings(**listener, **credentials(issuer, "wrong"))):
            pass


async def test_a_token_is_shared_and_outlasts_an_outage_of_its_issuer_until_it_expires():
    now, granted = [0], [Token("first", 100)]

    def fetch():
        if not granted:
            raise NoToken("away")
        return granted.pop()

    tokens = Tokens(fetch, {}, clock=lambda: now[0])
    assert await asyncio.gather(tokens.token(), tokens.token()) == ["first"] * 2
    now[0] = 99
    assert await tokens.token() == "first"
    now[0] = 100
    with pytest.raises(NoToken, match="away"):
        await tokens.token()
    now[0], granted[:] = 102, [Token("second", 100)]
    assert await tokens.token() == "second"


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"kafka_mechanism": "OAUTHBEARER"}, "exactly one of"),
        ({"kafka_aws_region": "eu-west-1", "kafka_token_file": __file__}, "exactly one of"),
        ({"kafka_token_url": "https://id.example/token"}, "VECHE_KAFKA_USERNAME"),
        ({"kafka_token_url": "http://id.example/token", "kafka_username": "a", "kafka_password": "b"}, "Use https"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, named):
    with pytest.raises(ValidationError, match=named):
        Settings(**given)


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """AWS's library sees only the variables that a test sets."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    return monkeypatch


async def test_msk_gets_a_token_signed_for_its_region(aws):
    aws.setenv("AWS_ACCESS_KEY_ID", "EXAMPLEKEY")
    aws.setenv("AWS_SECRET_ACCESS_KEY", "example")
    connection = Settings(kafka="msk.example:9098", kafka_aws_region="eu-west-1").connection()
    signed = urlsplit(base64.urlsafe_b64decode(await connection["sasl_oauth_token_provider"].token() + "==").decode())
    assert (connection["security_protocol"], signed.hostname) == ("SASL_SSL", "kafka.eu-west-1.amazonaws.com")
    assert parse_qs(signed.query)["X-Amz-Credential"][0].startswith("EXAMPLEKEY/")


def test_msk_says_what_it_lacks(aws):
    with pytest.raises(NoToken, match="no AWS credentials"):
        MskIam("eu-west-1")()
    aws.setitem(sys.modules, "aws_msk_iam_sasl_signer.MSKAuthTokenProvider", None)
    with pytest.raises(NoToken, match=r"veche\[msk\]"):
        MskIam("eu-west-1")()
