"""Whether the collector of traces takes them."""

import asyncio

from veche_consumers.telemetry import traced
from veche_schemas.errors import CannotStart

_RETRY_SECONDS = 2


async def check_collector() -> str:
    """Sends an export that holds no span."""
    if not traced():
        return "no collector is set"
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace.export import SpanExportResult

    if await asyncio.to_thread(OTLPSpanExporter(timeout=_RETRY_SECONDS).export, []) is not SpanExportResult.SUCCESS:
        raise CannotStart(
            "The collector took no export. Check OTEL_EXPORTER_OTLP_ENDPOINT, which must be its HTTP port "
            "(usually 4318), and OTEL_EXPORTER_OTLP_HEADERS."
        )
    return "the collector takes exports"
