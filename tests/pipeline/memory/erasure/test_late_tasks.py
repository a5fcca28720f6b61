"""A task that waits in its topic still means the day on which it was sent."""

from datetime import UTC, datetime

from tests.support.samples import task
from tests.support.scripted_model import scripted_model
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.teams.team import load_team

SENT, CONSUMED = datetime(2090, 3, 3, 12, tzinfo=UTC), datetime(2090, 3, 9, 12, tzinfo=UTC)
NOTE = "The audit is tomorrow."


async def test_tomorrow_in_a_task_of_3_march_is_4_march_when_consumed_on_9_march(dsn, tmp_path, monkeypatch):
    told = []

    def script(call):
        told.append(str(call))
        if call.role == "synthesis":
            return {"answer": NOTE, "memories": [{"kind": "fact", "key": "audit", "text": NOTE}]}
        return None

    async with scripted_model(script, parts=1) as model:
        monkeypatch.setenv("VECHE_MODEL_URL", model.url)
        monkeypatch.setenv("VECHE_MODEL", "scripted")
        settings = Settings(postgres=dsn, data=tmp_path)
        async with open_runtime(settings, team=load_team("research"), clock=lambda: CONSUMED) as runtime:
            late = task(user="ana", question="When is the audit?", documents=[{"text": NOTE}], route="team")
            await Runner(runtime).carry(await runtime.acceptor.accept(Arrival(late, SENT)))
            remembered = [memory async for memory in runtime.memory.history.memories("acme")]
    assert told
    assert all("2090-03-03" in call and "2090-03-09" not in call for call in told)
    assert [memory.observed_at.ToDatetime(UTC) for memory in remembered if memory.text == NOTE] == [SENT]
