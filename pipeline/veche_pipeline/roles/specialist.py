"""A specialist gathers evidence for one part of the plan, without seeing the others' work."""

from veche_pipeline.core.roles import Role
from veche_pipeline.engines.llm.engine import LlmEngine
from veche_pipeline.engines.timeline.findings import Timeline
from veche_pipeline.roles.agents import falling_back, in_time, uses_model
from veche_pipeline.roles.duties import agents_on_duty
from veche_pipeline.roles.inspection import inspect
from veche_pipeline.roles.rules.ruled_output import pass_on_ruled_output, with_ruled_output
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Assignment, Envelope, Outcome


async def investigate(step: Step) -> Outcome:
    """Always sends a Finding, since the critic waits for every part. A failure or a deadline becomes its error."""
    received = step.envelope
    agent = step.team.config.roster[received.assignment.agent]
    report = Envelope(
        receiver=Role.CRITIC, intent="report", round=received.round, part=received.part, parts=received.parts
    )
    finding = report.finding
    try:
        await _gather(step, agent, report)
    except Failure as failure:
        finding.error.CopyFrom(failure.error)
    finding.agent = agent.name
    del finding.claims[agent.output.claims :]
    cited = {evidence.ref for claim in finding.claims for evidence in claim.evidence}
    report.memory_ids.extend(
        [id_ for id_ in received.memory_ids if id_ in cited] + [each.id for each in finding.memories]
    )
    return Outcome(envelopes=[report])


async def _gather(step: Step, agent: Agent, report: Envelope) -> None:
    """Fills the finding as it goes, so that what the tools found survives a failure of the model."""
    finding, inspected, asked = report.finding, False, bool(step.envelope.assignment.question)

    async def inspect_and_ask() -> None:
        nonlocal inspected
        finding.MergeFrom(await inspect(step, agent))
        inspected = True
        if asked and uses_model(step, agent):
            # Until every duty is done, the rules lack facts, and their output would mislead.
            told = step if agents_on_duty(step.team) else await with_ruled_output(step, ())
            pass_on_ruled_output(told, report)
            assignment = Assignment(known=finding.observations)
            assignment.MergeFrom(step.envelope.assignment)
            reported = await LlmEngine(agent).investigate(told, assignment)
            finding.MergeFrom(await Timeline(step, agent, assignment).check(reported))

    step.patience.begin(agent)
    try:
        await in_time(agent, inspect_and_ask())
        if not asked:
            del finding.observations[:]
        if not asked or uses_model(step, agent):
            return
    except Failure as failure:
        if not (inspected and agent.fallback):
            raise
        finding.caveat = falling_back(agent, failure)
    # Beside what a tool has established, sentences picked by their words are noise. The search has no time limit of
    # its own: it always ends, and its wait for a thread must not make an answer depend on the worker's load.
    if not (finding.observations or finding.facts):
        finding.MergeFrom(await Timeline(step, agent, step.envelope.assignment).extract())
