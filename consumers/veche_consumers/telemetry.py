"""Where logs and spans go. Spans leave the process only when the standard OTEL_* variables name a collector."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from cachetools import TTLCache

# In an outage, every step in flight and every poll would say the same thing many times a second.
_recent: TTLCache[tuple[object, ...], bool] = TTLCache(maxsize=1000, ttl=10)
_lock = threading.Lock()


def configure_logs(level: str, *, libraries: int = logging.WARNING) -> None:
    """One line an event on standard error, libraries' events included: JSON, or plain words on a terminal."""
    stamps: list[structlog.typing.Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso")]
    render = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[_drop_repeated_warning, *stamps, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: _is_news(record.name, str(record.msg)))
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*stamps, structlog.stdlib.add_logger_name, _type_of_error_only],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, render],
        )
    )
    logging.basicConfig(handlers=[handler], level=libraries, force=True)


def _is_news(*event: object) -> bool:
    with _lock:
        news = event not in _recent
        return _recent.setdefault(event, True) and news


def _drop_repeated_warning(_: object, level: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
    if level == "warning" and not _is_news(str(event)):
        raise structlog.DropEvent
    return event


def _type_of_error_only(_: object, __: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
    if (raised := event.pop("exc_info", None)) and raised[0]:
        event["error"] = raised[0].__name__
    return event


def traced() -> bool:
    return any(map(os.environ.get, ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")))


@contextmanager
def exporting_spans() -> Iterator[None]:
    if not traced():
        yield
        return
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "veche")}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()
