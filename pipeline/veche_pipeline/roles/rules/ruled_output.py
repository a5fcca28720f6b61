"""Tells a model what the rules have decided, so that it does not promise a refund that they decline."""

from collections.abc import Sequence
from dataclasses import replace

from google.protobuf.json_format import MessageToDict, ParseDict

from veche_pipeline.core.roles import Role
from veche_pipeline.memory.memories import Decision
from veche_pipeline.roles.parts import Part
from veche_pipeline.roles.rules.deciding import ruled_result
from veche_pipeline.roles.rules.verdicts import decide_with_findings
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.output import output_asks
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Envelope


async def with_ruled_output(step: Step, parts: Sequence[Part]) -> Step:
    """The same step, with the fields that the rules fill from the facts found so far."""
    if step.envelope.receiver == Role.SYNTHESIS and step.envelope.HasField("ruled_output"):
        return replace(step, ruled_output=MessageToDict(step.envelope.ruled_output))
    if not (output_asks(step.team.config.output) and step.services.chat and step.brief.task.question):
        return step
    try:
        decision, _ = await decide_with_findings(step, parts, with_output=True)
        return replace(step, ruled_output=ruled_values(decision, step.team))
    except Failure:
        return step  # Synthesis decides again, and reports the failure.


def pass_on_ruled_output(told: Step, onward: Envelope) -> None:
    """Where other tasks can still change the output, synthesis must know what the models took it to be."""
    if told.team.config.remember:
        onward.ruled_output.SetInParent()
        ParseDict(dict(told.ruled_output), onward.ruled_output)


def was_told_otherwise(step: Step, decision: Decision) -> bool:
    """Whether a model worked from a value that this decision no longer gives."""
    told = [each for sent in step.history for each in MessageToDict(sent.ruled_output).items()]
    values = ruled_values(decision, step.team) if told else {}
    return any(values.get(name) != value for name, value in told)


def ruled_values(decision: Decision, team: Team) -> dict[str, object]:
    """The fields that the rules have filled. Raises Failure as `ruled_result` does."""
    values = MessageToDict(ruled_result(decision, team).output)
    ruled = (name for name, field in team.config.output.items() if field.ask)
    return {name: values[name] for name in ruled if values[name] not in (None, [])}
