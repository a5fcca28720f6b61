"""Spans that follow a task from role to role. They carry ids, never content."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_W3C = TraceContextTextMapPropagator()


@cache
def _tracer() -> trace.Tracer | None:
    """None unless a provider was set before the first task."""
    provider = trace.get_tracer_provider()
    return None if isinstance(provider, trace.ProxyTracerProvider) else provider.get_tracer("veche")


@contextmanager
def span(role: str, tenant: str, task_id: str, traceparent: str) -> Iterator[str]:
    """A span under `traceparent`. Yields the traceparent for the messages that follow from it."""
    if (tracer := _tracer()) is None:
        yield ""
        return
    with tracer.start_as_current_span(
        role,
        context=_W3C.extract({"traceparent": traceparent}),
        kind=trace.SpanKind.CONSUMER,
        attributes={"veche.tenant": tenant, "veche.task_id": task_id},
        # An exception's message can quote the task.
        record_exception=False,
        set_status_on_exception=False,
    ):
        carrier: dict[str, str] = {}
        _W3C.inject(carrier)
        yield carrier.get("traceparent", "")
