"""Puts an agent to work under its contract: on its engine, within its time, and with its failure state."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from veche_pipeline.core.roles import Role
from veche_pipeline.core.tracing import gen_ai_span
from veche_pipeline.engines.extractive.engine import ExtractiveEngine
from veche_pipeline.engines.llm.engine import LlmEngine
from veche_pipeline.learning.niches import in_order
from veche_pipeline.steps.engine import Engine
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.error_pb2 import ERROR_CODE_DEADLINE
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED, Result

T = TypeVar("T")

# An agent with a fallback gives up on its model by itself when its budget ends, and needs a moment to record why.
_GRACE_SECONDS = 1

log = structlog.get_logger()


def uses_model(step: Step, agent: Agent) -> bool:
    return agent.engine == "llm" and step.services.chat is not None


def engine_of(step: Step, agent: Agent) -> Engine:
    return LlmEngine(agent) if uses_model(step, agent) else ExtractiveEngine(agent)


async def in_time(agent: Agent, work: Awaitable[T]) -> T:
    """Raises Failure when `work` outlasts the agent's budget."""
    with gen_ai_span("invoke_agent", agent.name, {"gen_ai.agent.name": agent.name}):
        try:
            async with asyncio.timeout(agent.budget.seconds + _GRACE_SECONDS * agent.fallback) as limit:
                return await work
        except TimeoutError:
            if not limit.expired():
                raise
            raise out_of_time(agent) from None


def out_of_time(agent: Agent) -> Failure:
    return Failure(ERROR_CODE_DEADLINE, f"{agent.name} ran out of its {agent.budget.seconds:g} seconds.")


def falling_back(agent: Agent, failure: Failure) -> str:
    """The caveat. It has only the opening of the failure's message, since the rest may repeat the model's words."""
    cause = re.split(r"[.:](?: |$)", failure.error.message)[0]
    log.warning("an agent works without its model", agent=agent.name, cause=cause)
    return f"{agent.name} worked without its model ({cause})."


async def consult(step: Step, role: Role, work: Callable[[Engine], Awaitable[T]]) -> T | Outcome:
    """What `work` gives on the role's preferred agent, or on the next one if that one fails and releases it.

    The Outcome escalates the task. Raises Failure when an agent's failure fails the task, or no agent is left.
    """
    agents = in_order(step.team.config.agents_of(role), step.brief.advice)
    while True:
        agent, *agents = agents
        step.consulted.append(agent.name)
        step.patience.begin(agent)
        try:
            return await in_time(agent, work(engine_of(step, agent)))
        except Failure as failure:
            if agent.fallback and uses_model(step, agent):
                step.caveats.append(falling_back(agent, failure))
                return await work(ExtractiveEngine(agent))
            if agent.on_failure == "escalate":
                answer = f"A person must decide, because {agent.name} failed."
                return Outcome(result=Result(status=STATUS_ESCALATED, answer=answer, error=failure.error))
            if agent.on_failure == "fail" or not agents:
                raise
