from tests.support.server import ok, refused

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


async def test_mcp_refuses_a_page_of_another_site(tenant):
    client = await tenant.client()

    async def ping(**headers):
        return await client.post("/mcp", json=PING, headers={"Accept": "application/json"} | headers)

    ok(await ping())
    ok(await ping(Origin=tenant.url))
    for origin in ("https://shop.example", "null", "", "http://127.0.0.1:1", f"{tenant.url}.shop.example"):
        assert refused(await ping(Origin=origin)) == (403, "Origin")
    assert refused(await ping(Origin="http://shop.example", Host="shop.example")) == (403, "Origin")


async def test_a_query_parameter_is_never_ignored(tenant):
    client = await tenant.operator()
    response = await client.get("/v1/memories?usr=ana")
    assert refused(response) == (422, "usr")
    assert "Did you mean user?" in response.json()["detail"]
    assert refused(await client.get("/v1/tasks?user=ana&user=ben")) == (422, "user")
    assert refused(await client.delete("/v1/users/ana?dry_run=true")) == (422, "dry_run")
    assert refused(await (await tenant.holding(None)).get("/v1/tasks?usr=ana"))[0] == 401
