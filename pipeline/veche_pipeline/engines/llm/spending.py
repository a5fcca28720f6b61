"""Counts what one piece of work spends on a model, and holds it to the agent's budget."""

from functools import cache

from prometheus_client import Counter

from veche_pipeline.core import metrics
from veche_pipeline.teams.config import Price
from veche_pipeline.teams.contract import Agent
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT
from veche_schemas.v1.result_pb2 import Usage

_FREE = Price(input=0, output=0)
_SHORTEST_REPLY = 16


class Spending:
    def __init__(self, agent: Agent, price: Price | None, usage: Usage) -> None:
        """Each charge is also added to `usage`."""
        self._agent = agent
        self._price = price or _FREE
        self._usage = usage
        self._tokens = 0
        self._cost = 0.0
        if agent.budget.cost and price is None:
            raise Failure(ERROR_CODE_LIMIT, f"{agent.name} has a cost budget, but `prices` does not list its model.")

    def allowance(self, prompt_tokens: int) -> int:
        """The longest reply that the budget leaves room for. Raises Failure when it leaves none."""
        budget = self._agent.budget
        room = {f"{budget.tokens:,} tokens": float(budget.tokens - self._tokens - prompt_tokens)}
        if budget.cost:
            left = budget.cost - self._cost - self._cost_of(prompt_tokens, 0)
            room[f"{budget.cost:g} in cost"] = left / max(self._cost_of(0, 1), 1e-15)
        limit = min(room, key=room.__getitem__)
        if room[limit] < _SHORTEST_REPLY:
            raise Failure(ERROR_CODE_LIMIT, f"{self._agent.name} would exceed its budget of {limit}.")
        return int(room[limit])

    def charge(self, input_tokens: int, output_tokens: int, *, estimated: bool, recorded: bool) -> None:
        """A `recorded` reply counts toward the task again, but not toward the metrics, which saw it on arrival."""
        cost, usage = self._cost_of(input_tokens, output_tokens), self._usage
        self._tokens += input_tokens + output_tokens
        self._cost += cost
        usage.model_calls += 1
        usage.input_tokens += input_tokens
        usage.output_tokens += output_tokens
        usage.cost += cost
        usage.estimated |= estimated
        if not recorded:
            role = self._agent.role
            calls, sent, received = _counters(role)
            calls.inc()
            sent.inc(input_tokens)
            received.inc(output_tokens)
            if cost:
                metrics.MODEL_COST.labels(role).inc(cost)

    def _cost_of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self._price.input + output_tokens * self._price.output) / 1_000_000


@cache
def _counters(role: str) -> tuple[Counter, Counter, Counter]:
    """Looking up a label costs more than counting."""
    tokens = metrics.MODEL_TOKENS
    return metrics.MODEL_CALLS.labels(role), tokens.labels(role, "input"), tokens.labels(role, "output")
