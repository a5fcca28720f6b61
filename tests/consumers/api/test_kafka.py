import pytest

from tests.consumers.api.test_audit import exported
from tests.support.deployment import until
from tests.support.server import DEPOT, DISPUTE, OUTAGE, fact, ok, refused, served
from veche_consumers.api import transports
from veche_consumers.database import open_database
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task


async def test_with_kafka_the_workers_answer_and_any_replica_can_say_so(deployment, tmp_path):
    await deployment.set_up()
    first, second = (deployment.settings(data=tmp_path / name) for name in ("first", "second"))
    async with served(first) as one, served(second) as other:
        ana, elsewhere = await one.operator(user="ana"), await other.operator(user="ana")
        ben = await other.operator(user="ben")

        queued = ok(await ana.post("/v1/tasks?wait=0", json=OUTAGE | {"id": "t1"}), 202)
        assert queued["queued"]
        assert ok(await elsewhere.get("/v1/tasks/t1"), 202) == queued
        assert refused(await ben.get(f"/v1/tasks/{queued['task_id']}"))[0] == 404
        assert refused(await elsewhere.post("/v1/tasks?wait=0", json=DEPOT | {"id": "t1"})) == (409, "id")
        assert refused(await ana.post("/v1/tasks?wait=0", json={"ask": ["priorty(t, ?p)"]})) == (422, "ask[0]")
        too_large = {"id": "big", "question": "Why?", "documents": [{"text": "word " * 300_000}]}
        assert "Kafka takes" in ok(await ana.post("/v1/tasks", json=too_large), 422)["detail"]
        assert refused(await elsewhere.get("/v1/tasks/big"))[0] == 422

        ok(await ana.post("/v1/tasks?wait=0", json=DEPOT | {"id": "t2"}), 202)
        assert refused(await ana.post("/v1/tasks/t2/feedback", json={"correct": True})) == (422, "id")
        assert refused(await ana.post("/v1/memory-commands", json={"id": "a\tb", "consent": {}})) == (422, "id")
        ok(await elsewhere.post("/v1/tasks/t2/cancel?wait=0"), 202)
        assert await deployment.count(deployment.topics.task_commands) == 1

        async with deployment.worker(["intake", "memory"]):
            result = ok(await elsewhere.get("/v1/tasks/t1?wait=60"))
            assert result["conclusions"][0]["answers"][0]["bindings"] == {"p": "high"}
            assert ok(await ana.get("/v1/tasks/t2?wait=60"))["status"] == "STATUS_CANCELLED"
            for name in ("t1", "t2"):
                assert (await ana.post(f"/v1/tasks/{name}/feedback", json={"correct": True})).status_code == 204

            ok(await ana.post("/v1/memories", json=fact("Ana lives in Berlin.")))
            recalled = ok(await elsewhere.post("/v1/recall", json={"question": "Where does Ana live?"}))
            assert [memory["text"] for memory in recalled["memories"]] == ["Ana lives in Berlin."]
            assert "kafka_copies_expire_at" in ok(await ana.delete("/v1/users/ana"))
            assert ok(await elsewhere.post("/v1/recall", json={"question": "Where does Ana live?"}))["memories"] == []

    assert await deployment.count(deployment.topics.task_commands) == 3
    assert await deployment.count(deployment.topics.dead) == 0
    published = await deployment.messages(deployment.topics.results, Result)
    assert queued["task_id"] in [result.task_id for result in published]


async def test_a_rulings_result_goes_where_the_first_one_went(deployment, tmp_path):
    await deployment.set_up(tenant_topics="acme")
    async with (
        deployment.worker(),
        deployment.client(tenant="acme") as producer,
        served(deployment.settings(data=tmp_path / "api")) as tenant,
    ):
        await producer.submit(from_dict(DISPUTE | {"id": "t1"}, Task))
        ruling = {"text": "The Skarra Bridge is 1,210 metres long."}
        ruled = ok(await (await tenant.operator()).post("/v1/escalations/t1/ruling", json=ruling))
        results = await deployment.messages(deployment.topics.of("acme").results, Result, at_least=2)
    assert ruled["status"] == "STATUS_ANSWERED"
    assert {result.task_id for result in results} == {"t1", ruled["task_id"]}
    assert not await deployment.records(deployment.topics.results)


async def test_a_command_that_no_worker_answers_is_a_504_and_can_be_repeated(deployment, monkeypatch):
    await deployment.set_up()
    async with served(deployment.settings(data=deployment.folder / "api")) as tenant:
        ana, memory = await tenant.client(user="ana"), fact("Ana rows.", id="m1")
        with monkeypatch.context() as patch:
            patch.setattr(transports, "TIMEOUT_SECONDS", 0.5)
            assert refused(await ana.post("/v1/memories", json=memory))[0] == 504
        async with deployment.worker(["memory"]):
            assert ok(await ana.post("/v1/memories", json=memory))["status"] == "MEMORY_STATUS_ACTIVE"
        assert len(ok(await ana.get("/v1/memories?status=any"))["memories"]) == 1


async def test_an_erasure_that_outlasts_its_request_says_where_its_receipt_will_be(deployment, monkeypatch):
    await deployment.set_up()
    monkeypatch.setattr(transports, "TIMEOUT_SECONDS", 0.5)
    async with served(deployment.settings(data=deployment.folder / "api")) as tenant:
        operator = await tenant.operator()
        late = await operator.delete("/v1/users/ana")
        assert (late.status_code, "GET /v1/erasures" in late.json()["detail"]) == (504, True)

        async def receipts():
            return ok(await operator.get("/v1/erasures?user=ana")).get("erasures")

        async with deployment.worker(["memory"]):
            await until(receipts)


async def test_a_server_without_kafka_keeps_off_the_workers_database_even_while_they_are_down(deployment):
    async with open_database(deployment.settings()):
        pass
    with pytest.raises(CannotStart, match="VECHE_KAFKA is not set"):
        async with served(deployment.settings(kafka=None)):
            pass


async def test_the_record_names_who_acted_and_no_producer_can_pose_as_a_key(deployment, tmp_path):
    await deployment.set_up()
    async with (
        deployment.worker(["intake", "memory"]) as worker,
        deployment.client() as producer,
        served(deployment.settings(data=tmp_path / "api")) as tenant,
    ):
        olga = await tenant.operator(name="Olga")
        ok(await olga.post("/v1/tasks", json=OUTAGE | {"id": "by-key"}))
        ok(await olga.delete("/v1/users/zoe"))
        claimed = {"veche-actor": b"0" * 64 + b" Olga (key 1)"}
        await producer.submit(from_dict(OUTAGE | {"id": "by-topic", "tenant": "acme"}, Task), headers=claimed)
        erase = MemoryCommand(tenant="acme", actor="Olga (key 1)", erase={"user": "ben"})
        await producer.execute(erase, headers=claimed)
        key = f"Olga (key {ok(await olga.get('/v1/me'))['key']['id']})"
        assert [line["actor"] for line in await exported(olga) if line["type"] != "activation"] == [
            key,
            key,
            f"topic {deployment.topics.tasks}",
            f"Olga (key 1) (topic {deployment.topics.memory_commands})",
        ]

        ok(await olga.post("/v1/tasks?wait=0", json=DEPOT | {"id": "slow"}), 202)
        await until(lambda: worker.runtime.tasks.find("acme", "slow"))
        assert ok(await olga.post("/v1/tasks/slow/cancel"))["cancelled_by"] == key
