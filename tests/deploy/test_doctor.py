"""Each fault is made for real, and the finding must name the setting to fix."""

import asyncio
import re
import ssl
from contextlib import asynccontextmanager
from functools import partial

import asyncpg
import pytest
from aiohttp import web

from tests.deploy.commands import records
from tests.deploy.servers import secured_postgres
from tests.support.deployment import veche
from tests.support.scripted_model import refusal, scripted_model
from tools.certificates import issue
from tools.ports import free_port
from veche_consumers.diagnosis import kafka as kafka_checks
from veche_consumers.diagnosis import models, stores, tracing
from veche_consumers.diagnosis.findings import examine
from veche_consumers.settings import Settings


async def found(check, **settings):
    finding = await examine("", partial(check, Settings(**settings)) if settings else check, seconds=60)
    return f"{finding.status}: {finding.detail}"


@asynccontextmanager
async def serving(handle, context=None):
    runner = web.ServerRunner(web.Server(handle))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    yield f"{'https' if context else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    await runner.cleanup()


async def test_it_leads_from_empty_servers_to_ready_ones_and_changes_nothing(kafka, dsn, image, prefix):
    environment = image | {"VECHE_KAFKA": kafka, "VECHE_POSTGRES": dsn, "VECHE_PREFIX": prefix}
    shown = veche("doctor", env=environment | {"COLUMNS": "1000"}).stdout
    assert f"{prefix}.tasks" in shown
    assert shown.count("Run `veche setup`") == 2
    connection = await asyncpg.connect(dsn)
    assert await connection.fetchval("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 0
    await connection.close()

    assert len(records(environment, "setup")[0]["created_topics"]) == shown.count(f"{prefix}.")
    [left] = [each for each in records(environment, "doctor") if each["status"] != "ok"]
    assert (left["check"], left["status"]) == ("workers", "warning")

    assert veche("team", "activate", "support", env=environment).returncode == 0
    assert next(each for each in records(environment, "doctor") if each["check"] == "team")["detail"].startswith(
        "support"
    )


def test_one_fault_does_not_hide_the_others(image, tmp_path):
    closed = f"127.0.0.1:{free_port()}"
    environment = {"VECHE_KAFKA": closed, "VECHE_POSTGRES": f"postgresql://ana:hunter2@{closed}/db"}
    environment |= {"VECHE_QDRANT": f"http://{closed}", "VECHE_MODEL_URL": f"http://{closed}", "VECHE_MODEL": "m"}
    findings = records(image | environment | {"VECHE_TEAM": str(tmp_path / "gone")}, "doctor", status=1)
    failed = {each["check"]: each["detail"] for each in findings if each["status"] == "failed"}
    assert "gone" in failed.pop("team")
    assert set(failed) == {"postgres", "kafka", "index", "language model"}
    assert all("Nothing listens there" in detail for detail in failed.values())
    assert "hunter2" not in str(findings)


@pytest.mark.parametrize(
    ("listener", "given", "expected"),
    [
        ("tls", "ca", "ok: .* over SSL"),
        ("mtls", "ca cert key", "ok: .* over SSL"),
        ("scram", "ca username password", "ok: .* over SASL_SSL"),
        ("tls", "", "failed: .*VECHE_KAFKA_TLS"),
        ("tls", "tls", "failed: .*not accepted.*VECHE_KAFKA_CA"),
        ("plain", "ca", "failed: .*TLS"),
        ("mtls", "ca", "failed: .*client certificate"),
        ("scram", "ca", "failed: .*VECHE_KAFKA_USERNAME"),
        ("scram", "ca username mistyped", "failed: .*The login failed"),
        ("tls", "ca username password", "failed: .*_MECHANISM"),
    ],
)
async def test_kafka_faults_are_told_apart(broker, listener, given, expected):
    files = broker.certificates
    values = {"tls": True, "ca": files.ca, "cert": files.cert, "key": files.key}
    values |= {"username": broker.username, "password": broker.password, "mistyped": "mistyped"}
    settings = {f"kafka_{name.replace('mistyped', 'password')}": values[name] for name in given.split()}
    finding = await found(kafka_checks.check_brokers, kafka=broker.listener(listener), **settings)
    assert re.match(expected, finding), finding


async def test_postgres_faults_are_told_apart(tmp_path):
    files, stranger = issue(tmp_path / "ours"), issue(tmp_path / "theirs")
    with secured_postgres(files, "right") as url:
        good = f"{url}?sslmode=verify-full&sslrootcert={files.ca}&sslcert={files.cert}&sslkey={files.key}"
        for dsn, expected in {
            good: "warning: PostgreSQL .* with TLS lacks the migrations",
            good.replace(":right@", ":wrong@"): "failed: .*password authentication failed",
            good.replace("/postgres?", "/other?"): 'failed: .*"other" does not exist',
            good.replace(str(files.ca), str(stranger.ca)): "failed: .*not accepted.*PGSSLROOTCERT",
            f"{url}?sslmode=disable": "failed: .*no encryption",
        }.items():
            finding = await found(stores.check_postgres, postgres=dsn)
            assert re.match(expected, finding), finding


async def test_qdrant_needs_its_authority_its_key_and_a_recent_version(tmp_path, monkeypatch):
    async def qdrant(request):
        if request.headers.get("api-key") != "right":
            return web.Response(status=401)
        if request.path == "/":
            return web.json_response({"title": "qdrant", "version": version})
        return web.json_response({"result": {"collections": []}, "status": "ok", "time": 0})

    version = "1.19.0"
    files, context = issue(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(files.server)
    async with serving(qdrant, context) as url:
        monkeypatch.setenv("VECHE_QDRANT", url)
        assert "SSL_CERT_FILE" in await found(stores.check_index)
        monkeypatch.setenv("SSL_CERT_FILE", str(files.ca))
        assert "VECHE_QDRANT_KEY" in await found(stores.check_index)
        monkeypatch.setenv("VECHE_QDRANT_KEY", "right")
        assert await found(stores.check_index) == "ok: Qdrant 1.19.0"
        version = "1.9.7"
        assert re.match("warning: Qdrant 1.9.7 .* Upgrade", await found(stores.check_index))


async def test_a_language_model_needs_its_key(monkeypatch):
    async with scripted_model(lambda call: "Hi" if "Bearer right" in call.headers.values() else refusal(401)) as model:
        monkeypatch.setenv("VECHE_MODEL_URL", model.url)
        monkeypatch.setenv("VECHE_MODEL", "scripted")
        assert "Check the API key" in await found(models.check_language_models)
        monkeypatch.setenv("VECHE_MODEL_KEY", "right")
        assert await found(models.check_language_models) == "ok: scripted"


async def test_a_collector_must_take_an_export(monkeypatch):
    async def collector(request):
        return web.Response(status=200 if request.path == "/v1/traces" else 404)

    async with serving(collector) as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        assert (await found(tracing.check_collector)).startswith("ok")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{url}/v1/traces")
        assert (await found(tracing.check_collector)).startswith("failed")


async def test_a_server_that_never_answers_ends_its_check():
    finding = await examine("silent", asyncio.Event().wait, seconds=0)
    assert finding.status == "failed"
    assert "network policies" in finding.detail
