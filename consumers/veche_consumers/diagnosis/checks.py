"""The checks in their order."""

from collections.abc import AsyncIterator
from functools import partial

from veche_consumers.diagnosis import inputs, kafka, mcp, models, oidc, stores, tracing
from veche_consumers.diagnosis.findings import TIMEOUT_SECONDS, CheckResult, examine
from veche_consumers.settings import Settings

_SECONDS = 3 * TIMEOUT_SECONDS


async def diagnose(settings: Settings) -> AsyncIterator[CheckResult]:
    """One at a time, so that the work of one check cannot make another time out."""
    yield (postgres := await examine("postgres", partial(stores.check_postgres, settings), seconds=_SECONDS))
    has_ledger = postgres.status == "ok"
    yield (team := await examine("team", partial(models.check_team, settings, has_ledger=has_ledger), seconds=None))
    if has_ledger and team.status == "ok":
        yield await examine("rows", partial(inputs.check_rows, settings), seconds=_SECONDS)
    if settings.kafka:
        for name, check in (
            ("kafka", kafka.check_brokers),
            ("topics", kafka.check_topics),
            ("workers", kafka.check_workers),
            *[("inputs", inputs.check_inputs)] * (has_ledger and team.status == "ok"),
        ):
            yield (finding := await examine(name, partial(check, settings), seconds=_SECONDS))
            if finding.status == "failed":
                break
    else:
        yield CheckResult("kafka", "ok", "none is set, and `veche run` needs none")
    yield await examine("index", stores.check_index, seconds=_SECONDS)
    yield await examine("small models", models.check_small_models, seconds=None)
    yield await examine("language model", models.check_language_models, seconds=_SECONDS)
    if team.status == "ok":
        yield await examine("MCP servers", partial(mcp.check_servers, settings, has_ledger=has_ledger), seconds=None)
    yield await examine("sign-in", oidc.check_provider, seconds=_SECONDS)
    yield await examine("traces", tracing.check_collector, seconds=_SECONDS)
