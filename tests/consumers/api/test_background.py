from structlog.testing import capture_logs

from veche_consumers.api.background import Background
from veche_schemas.errors import Invalid


async def test_a_fault_that_no_request_waits_for_is_logged_without_its_words():
    async def failing(error):
        raise error

    background = Background(most_per_tenant=2)
    with capture_logs() as logs:
        for error in (ZeroDivisionError("Ana's question"), Invalid("a refusal is no fault")):
            background.start("acme", failing(error))
        await background.finish(10)
    assert [entry["error"] for entry in logs] == ["ZeroDivisionError"]
    assert "question" not in str(logs)
