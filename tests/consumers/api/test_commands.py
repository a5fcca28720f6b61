"""`veche serve` and `veche key`, as an operator runs them."""

import asyncio
import json
import os
import socket

from tests.support.deployment import fetch, veche
from tests.support.server import OUTAGE, fact, ok, refused, serve_process, tenant_of
from tools.ports import free_port


async def key(server, *words):
    return await asyncio.to_thread(veche, "key", *words, env=os.environ | {"VECHE_POSTGRES": server.dsn})


async def test_a_key_is_shown_once_stored_as_a_hash_and_revoked_at_once(server, tenant):
    created = await key(server, "create", "shop", "--tenant", tenant.name, "--user", "ana", "--rights", "ask, erase")
    client = await tenant.holding(secret := created.stdout.strip())
    granted = ok(await client.get("/v1/me"))["key"]
    assert granted["rights"] == ["RIGHT_READ", "RIGHT_ASK", "RIGHT_ERASE"]
    assert (granted["user"], granted["highest_source"], granted["may_assert_facts"]) == ("ana", "SOURCE_USER", False)
    stored = await tenant.keys.pool.fetchval("SELECT api_keys::text FROM api_keys WHERE id = $1", granted["id"])
    assert secret[-43:] not in stored
    assert secret[-43:].encode().hex() not in stored

    assert (await key(server, "revoke", granted["id"])).returncode == 0
    assert refused(await client.get("/v1/me"))[0] == 401
    listed = json.loads((await key(server, "list", "--tenant", tenant.name, "--json")).stdout)
    assert listed == granted | {"revoked_at": listed["revoked_at"]}


async def test_an_empty_user_does_not_give_a_key_to_every_user(server, tenant):
    created = await key(server, "create", "shop", "--tenant", tenant.name, "--user", "")
    assert (created.returncode, created.stdout) == (2, "")
    assert await tenant.keys.all(tenant.name) == []


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        served = veche("serve", "--port", port)
    assert served.returncode == 2
    assert f"Cannot listen on 127.0.0.1:{port}" in served.stderr


async def test_the_sign_in_link_ends_with_its_server_and_logs_and_metrics_hold_no_content(server, tmp_path):
    port, light = free_port(), {"nli": "false", "reranker": "false", "reader": "false", "log_level": "debug"}
    with serve_process(server.dsn, tmp_path, "--tenant=local", metrics_port=port, **light) as local:
        secret = local.link.partition("#key=")[2]
        async with tenant_of(local.url, local.dsn) as here, tenant_of(server.url, server.dsn) as there:
            client = await here.holding(secret)
            assert ok(await client.post("/v1/tasks", json=OUTAGE))["tenant"] == "local"
            ok(await client.post("/v1/memories", json=fact("Zanzibar", id="Zanzibar")))
            ok(await client.get("/v1/memories/Zanzibar"))
            assert refused(await (await there.holding(secret)).get("/v1/me"))[0] == 401
        assert await fetch(port, "/readyz") == (200, "ok\n")
        _, metrics = await fetch(port, "/metrics")
        local.process.terminate()
        assert await asyncio.to_thread(local.process.wait) == 0
    assert 'veche_http_requests_total{route="get_memory",status="200"} 1.0' in metrics
    assert not [mark for mark in ("Zanzibar", secret) if mark in metrics + (tmp_path / "serve.log").read_text()]
