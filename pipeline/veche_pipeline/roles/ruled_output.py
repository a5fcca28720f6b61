"""Tells a model what the rules have decided, so that it does not promise a refund that they decline."""

from collections.abc import Sequence
from dataclasses import replace

from google.protobuf.json_format import MessageToDict

from veche_pipeline.roles.deciding import ruled_result
from veche_pipeline.roles.parts import Part
from veche_pipeline.roles.verdicts import decide_with_findings
from veche_pipeline.steps.step import Step
from veche_schemas.errors import Failure


async def with_ruled_output(step: Step, parts: Sequence[Part]) -> Step:
    """The same step, with the fields that the rules fill from the facts found so far."""
    ruled = [name for name, field in step.team.config.output.items() if field.ask]
    if not (ruled and step.services.chat and step.brief.task.question):
        return step
    try:
        decision, _ = await decide_with_findings(step, parts, with_output=True)
        values = MessageToDict(ruled_result(decision, step.team).output)
    except Failure:
        return step  # Synthesis decides again, and reports the failure.
    return replace(step, ruled_output={name: values[name] for name in ruled if values[name] not in (None, [])})
