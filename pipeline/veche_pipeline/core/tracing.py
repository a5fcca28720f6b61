"""Spans that follow a task from role to role. They carry ids, never content."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

Attributes = Mapping[str, str | int | float | None]

_W3C = TraceContextTextMapPropagator()
_NO_SPAN = nullcontext(trace.INVALID_SPAN)
_NO_TRACEPARENT = nullcontext("")


@cache
def _tracer() -> trace.Tracer | None:
    """None unless a provider was set before the first use."""
    provider = trace.get_tracer_provider()
    return None if isinstance(provider, trace.ProxyTracerProvider) else provider.get_tracer("veche")


def is_tracing() -> bool:
    return _tracer() is not None


def traced(
    name: str, attributes: Attributes, *, kind: SpanKind = SpanKind.INTERNAL, parent: Context | None = None
) -> AbstractContextManager[Span]:
    """A span under `parent`, or else under the current one. Attributes that are None are left out."""
    return _NO_SPAN if (tracer := _tracer()) is None else _span(tracer, name, attributes, kind, parent)


def gen_ai_span(
    operation: str, subject: str, attributes: Attributes, *, kind: SpanKind = SpanKind.INTERNAL
) -> AbstractContextManager[Span]:
    """Named as OpenTelemetry's GenAI conventions have it, after the operation and its model, agent or tool."""
    return traced(f"{operation} {subject}", {"gen_ai.operation.name": operation, **attributes}, kind=kind)


def span(role: str, tenant: str, task_id: str, traceparent: str) -> AbstractContextManager[str]:
    """A role's span, in the trace of `traceparent`. Yields the traceparent for the messages that follow from it."""
    return _role_span(role, tenant, task_id, traceparent) if is_tracing() else _NO_TRACEPARENT


@contextmanager
def _role_span(role: str, tenant: str, task_id: str, traceparent: str) -> Iterator[str]:
    stated = context_of(traceparent)
    # The span of the message in hand is the nearer parent, unless the sweeper sent that message outside the trace.
    is_within = _trace_id(stated) in (trace.INVALID_TRACE_ID, _trace_id(None))
    with traced(role, {"veche.tenant": tenant, "veche.task_id": task_id}, parent=None if is_within else stated) as own:
        yield traceparent_of(own)


def context_of(traceparent: str) -> Context:
    """An empty or malformed one starts a new trace."""
    return _W3C.extract({"traceparent": traceparent})


def traceparent_of(span: Span) -> str:
    carrier: dict[str, str] = {}
    _W3C.inject(carrier, trace.set_span_in_context(span))
    return carrier.get("traceparent", "")


def _trace_id(context: Context | None) -> int:
    return trace.get_current_span(context).get_span_context().trace_id


@contextmanager
def _span(
    tracer: trace.Tracer, name: str, attributes: Attributes, kind: SpanKind, parent: Context | None
) -> Iterator[Span]:
    present = {key: value for key, value in attributes.items() if value is not None}
    # An exception's message can quote the task, so only its type is recorded.
    with tracer.start_as_current_span(
        name, parent, kind, present, record_exception=False, set_status_on_exception=False
    ) as started:
        try:
            yield started
        except Exception as error:
            started.set_attribute("error.type", type(error).__name__)
            started.set_status(trace.StatusCode.ERROR)
            raise
