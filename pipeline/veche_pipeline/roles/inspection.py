"""Runs a specialist's inspectors, on either engine."""

import asyncio
import copy
from collections.abc import Awaitable, Callable
from functools import partial

from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.teams.team import Team
from veche_pipeline.teams.tool_catalog import describe_fault
from veche_pipeline.text.sensitive.secrets import redact
from veche_pipeline.tools.definition import Inspector
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.envelope_pb2 import Finding
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL, Error
from veche_schemas.v1.result_pb2 import Claim, Evidence
from veche_schemas.v1.task_pb2 import Task

_Once = Callable[[str, Callable[[], Awaitable[bytes]]], Awaitable[bytes]]


async def inspect(step: Step, agent: Agent) -> Finding:
    """The facts and observations of the agent's inspectors. Raises Failure if one breaks or leaves the vocabulary."""
    return await _inspect(step.brief.task, step.team, agent, step.journal.once)


async def inspect_unrecorded(task: Task, team: Team, agent: Agent) -> Finding:
    """As `inspect`, outside any step."""
    return await _inspect(task, team, agent, lambda _, run: run())


async def _inspect(task: Task, team: Team, agent: Agent, once: _Once) -> Finding:
    finding = Finding()
    for inspector in team.tools_of(agent):
        if isinstance(inspector, Inspector):
            run = partial(asyncio.to_thread, _run, inspector, task)
            finding.MergeFromString(await once(f"{agent.name}/inspect/{inspector.name}", run))
            if finding.HasField("error"):
                raise Failure(finding.error.code, finding.error.message)
    if finding.facts:
        team.ontology.validate(finding.facts)
    return finding


def _run(inspector: Inspector, task: Task) -> bytes:
    finding = Finding()
    try:
        for seen in inspector.function(copy.deepcopy(task)):
            finding.facts.extend(seen.facts)
            if seen.text:
                evidence = [Evidence(ref=seen.ref, quote=seen.quote)] if seen.quote else []
                finding.observations.append(Claim(text=redact(seen.text), evidence=evidence))
    except Unavailable:
        raise
    except Exception as error:
        cause = redact(f"{inspector.name} failed: {describe_fault(error)}")
        finding = Finding(error=Error(code=ERROR_CODE_INTERNAL, message=cause))
    return finding.SerializeToString()
