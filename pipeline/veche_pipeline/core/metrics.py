"""Every metric, declared once. Labels come from small fixed sets or from the team, never from a task."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)
_IN_SHADOW = ContextVar("in_shadow", default=False)


@contextmanager
def in_shadow() -> Iterator[None]:
    """What the roles do within is left out of the counts of live work. Spending on models is real, and counts."""
    token = _IN_SHADOW.set(True)
    try:
        yield
    finally:
        _IN_SHADOW.reset(token)


class _LiveCounter(Counter):
    def inc(self, amount: float = 1, exemplar: dict[str, str] | None = None) -> None:
        if not _IN_SHADOW.get():
            super().inc(amount, exemplar)


TASKS = Counter("veche_tasks", "Tasks that ended. A rejected one has no team.", ["route", "status", "team"])
TASK_SECONDS = Histogram(
    "veche_task_seconds", "From sending a task to its result.", ["route", "team"], buckets=_SECONDS
)
STEPS = _LiveCounter("veche_steps", "Steps by how they went: done, repeated, failed or retried.", ["role", "outcome"])
STEP_SECONDS = Histogram("veche_step_seconds", "The time that a role spent on a step.", ["role"], buckets=_SECONDS)
GATES = Counter("veche_gates", "Quality gates that results passed or failed.", ["gate", "outcome"])
OBJECTIONS = _LiveCounter("veche_objections", "What the critic found.", ["concern"])
OPEN_TASKS = Gauge("veche_open_tasks", "Started tasks without a result, as of this worker's last sweep.")
WAITING_TASKS = Gauge("veche_waiting_tasks", "Stored tasks that have yet to start, as of the same sweep.", ["reason"])
SWEPT = Counter("veche_swept", "What the sweeper did: retried, expired, published or pruned.", ["action"])

IN_FLIGHT = Gauge("veche_in_flight", "Messages that this worker has fetched and not settled.", ["role"])
LAG = Gauge("veche_consumer_lag", "Messages on this worker's partitions that are not settled.", ["role"])
STALLED = Gauge("veche_consumer_stalled", "1 while a role has work and makes no progress.", ["role"])
DEAD_LETTERS = Counter("veche_dead_letters", "Messages that could never be handled.", ["role"])
HALTED = Gauge("veche_halted", "1 after a flood of dead letters has stopped this worker.")

CACHE = Counter("veche_cache_lookups", "Cache lookups: a hit or a miss.", ["cache", "outcome"])
WRITEBACKS = Counter("veche_writebacks", "Memories that tasks proposed, by the policy's verdict.", ["kind", "status"])
MEMORY_WRITES = Counter("veche_memory_writes", "All memory writes, by the policy's verdict.", ["source", "status"])
SELECTION_SECONDS = Histogram("veche_selection_seconds", "The time to select a task's memories.", buckets=_SECONDS)
REVIEW_QUEUE = Gauge("veche_review_queue", "Pending memories, as of this worker's last sweep.")

MODEL_CALLS = Counter("veche_model_calls", "Replies from language models.", ["role"])
MODEL_TOKENS = Counter("veche_model_tokens", "Tokens by direction: input or output.", ["role", "direction"])
MODEL_COST = Counter("veche_model_cost", "Spending, in the currency of the team's prices.", ["role"])

FEEDBACK = Counter("veche_feedback", "Results that were later called right or wrong.", ["verdict"])
PLANS = _LiveCounter("veche_plans", "Plans by their origin: planner or procedure.", ["origin"])
PATH_CONVERGENCE = Gauge("veche_path_convergence", "The chance that two recent tasks of a type took the same path.")
SPECIALISATION = Gauge("veche_specialisation_index", "How much a recent task's type says of its specialists, 0 to 1.")
MEMORY_REFERENCES = _LiveCounter("veche_memory_references", "Memories that passed claims cite.", ["agent", "kind"])

SHADOW_COMPARISONS = Counter(
    "veche_shadow_comparisons", "Tasks that a shadow decided: same, different or skipped.", ["team", "outcome"]
)

HTTP_REQUESTS = Counter("veche_http_requests", "Requests to the API, by route template.", ["route", "status"])
HTTP_SECONDS = Histogram("veche_http_seconds", "The time to answer them.", ["route"], buckets=_SECONDS)
