from benchmarks.documents.handbook import Block
from benchmarks.documents.writers import save
from tests.support.server import ok, served

FIRST = b"# Pool\n\nIt opens at six.\n\nDiving is allowed."
SECOND = b"# Pool\n\nIt opens at six.\n\nTowels are free."


async def held(client):
    memories = ok(await client.get("/v1/memories"))["memories"]
    return {memory["text"].removeprefix("# Pool\n"): memory["origin"]["edition"] for memory in memories}


async def test_a_new_edition_withdraws_what_it_leaves_out_and_keeps_the_rest(tenant):
    client = await tenant.operator()
    first = ok(await client.put("/v1/documents/pool.md", content=FIRST))
    second = ok(await client.put("/v1/documents/pool.md", content=SECOND))
    assert (second["edition"], second["unchanged"], second["withdrawn"]) == ("2", 1, 1)
    assert second["receipts"][0]["id"] == first["receipts"][0]["id"]
    assert await held(client) == {"It opens at six.": "2", "Towels are free.": "2"}
    assert ok(await client.put("/v1/documents/pool.md", content=SECOND))["edition"] == "2"
    assert ok(await client.put("/v1/documents/pool.md", content=b""))["withdrawn"] == 2
    assert await held(client) == {}


async def test_evidence_from_a_pdf_gives_its_section_edition_and_page(tenant, tmp_path):
    client = await tenant.operator()
    file = save([Block("h1", "Pool"), Block("paragraph", "The sauna closes at nine.")], tmp_path / "a.pdf")
    headers = {"Content-Type": "application/pdf"}
    ok(await client.put("/v1/documents/rules", params={"edition": "May"}, content=file.read_bytes(), headers=headers))
    result = ok(await client.post("/v1/tasks", json={"question": "When does the sauna close?"}))
    assert result["claims"][0]["evidence"][0]["location"] == "Pool (rules, edition May, page 1)"


async def test_a_file_that_cannot_be_read_leaves_the_edition_in_force(tenant):
    client = await tenant.operator()
    ok(await client.put("/v1/documents/pool", content=FIRST, headers={"Content-Type": "text/markdown; charset=utf-8"}))
    for media_type, cause in (("application/pdf", "damaged"), ("image/png", "no known format")):
        response = await client.put("/v1/documents/pool", content=b"%PDF", headers={"Content-Type": media_type})
        assert (response.status_code, cause in response.json()["detail"]) == (422, True)
    assert len(await held(client)) == 2


async def test_a_user_replaces_their_own_document_and_nobody_elses(tenant):
    operator, ana, anyone = await tenant.operator(), await tenant.client(user="ana"), await tenant.client()
    ok(await operator.put("/v1/documents/pool.md", content=FIRST))
    ok(await ana.put("/v1/documents/pool.md", content=FIRST))
    assert ok(await ana.put("/v1/documents/pool.md", content=SECOND))["withdrawn"] == 1
    assert (await anyone.put("/v1/documents/pool.md", content=SECOND)).status_code == 403
    assert (await ana.put("/v1/documents/pool.md", params={"user": "ben"}, content=SECOND)).status_code == 403
    assert (await ana.put("/v1/documents/pool.md", params={"source": "operator"}, content=SECOND)).status_code == 403
    for source in ("user", "operator"):
        emptied = {"edition": {"document": "pool.md", "source": source}}
        assert (await anyone.post("/v1/memory-commands", json=emptied)).status_code == 403
    shared = ok(await operator.get("/v1/memories", params={"user": ""}))["memories"]
    assert sorted(memory["text"] for memory in shared) == ["# Pool\nDiving is allowed.", "# Pool\nIt opens at six."]


async def test_an_edition_that_another_overtook_changes_nothing(tenant):
    client = await tenant.operator()
    ids = [receipt["id"] for receipt in ok(await client.put("/v1/documents/pool.md", content=FIRST))["receipts"]]
    ok(await client.put("/v1/documents/pool.md", content=SECOND))
    late = {"edition": {"document": "pool.md", "source": "operator", "ids": ids, "pages": [0, 0]}}
    assert (await client.post("/v1/memory-commands", json=late)).status_code == 422
    assert await held(client) == {"It opens at six.": "2", "Towels are free.": "2"}


async def test_with_kafka_a_document_may_be_larger_than_a_message(deployment):
    await deployment.set_up()
    paragraphs = [f"Lane {number} is kept for slow swimmers. " * 20 for number in range(1500)]
    async with deployment.worker(["memory"]), served(deployment.settings(data=deployment.folder / "api")) as tenant:
        ana = await tenant.client(user="ana")
        assert len(whole := "\n\n".join(paragraphs)) > deployment.settings().kafka_message_bytes
        assert len(ok(await ana.put("/v1/documents/pool.txt", content=whole))["receipts"]) == 1500
        assert ok(await ana.put("/v1/documents/pool.txt", content=paragraphs[0]))["withdrawn"] == 1499
        assert len(ok(await ana.get("/v1/memories"))["memories"]) == 1


async def test_with_kafka_more_passages_than_a_message_can_list_are_refused_before_any_is_stored(deployment):
    await deployment.set_up()
    lanes = [f"Lane {number} is slow." for number in range(398)]
    settings = deployment.settings(data=deployment.folder / "api", kafka_message_bytes=20_000)
    async with deployment.worker(["memory"]), served(settings) as tenant:
        ana = await tenant.client(user="ana")
        refused = await ana.put("/v1/documents/pool.txt", content="\n\n".join(lanes))
        assert (refused.status_code, "can list 397" in refused.json()["detail"]) == (422, True)
        assert ok(await ana.get("/v1/memories"))["memories"] == []
        assert ok(await ana.put("/v1/documents/pool.txt", content="\n\n".join(lanes[:397])))["edition"] == "1"
