"""Running one role on one envelope. Nothing here stores or publishes."""

from collections.abc import Awaitable, Mapping, Sequence

from veche_pipeline.core.retry import retry
from veche_pipeline.core.roles import Role
from veche_pipeline.models.permit import Permit
from veche_pipeline.roles import critic, planner, specialist, synthesis, writeback
from veche_pipeline.steps.outcomes import failed
from veche_pipeline.steps.patience import Patience
from veche_pipeline.steps.step import Deciding, Journal, RoleFunction, Services, Step
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Brief, Envelope, Outcome
from veche_schemas.v1.result_pb2 import Usage

ROLES: Mapping[str, RoleFunction] = {
    Role.PLANNER: planner.plan,
    Role.SPECIALIST: specialist.investigate,
    Role.CRITIC: critic.review,
    Role.SYNTHESIS: synthesis.synthesize,
    Role.WRITEBACK: writeback.write_back,
}


async def perform(
    envelope: Envelope,
    brief: Brief,
    earlier: Sequence[Outcome],
    *,
    team: Team,
    services: Services,
    journal: Journal,
    is_held: Permit | None = None,
    deciding: Deciding | None = None,
    patience: Patience | None = None,
    usage: Usage | None = None,
) -> Outcome:
    """Tries again while a server is away. A Failure becomes a failed result. Fills in the last three."""
    history = [sent for outcome in earlier for sent in outcome.envelopes]
    if envelope.WhichOneof("payload") is None:
        envelope = _with_payload(envelope, history)
    patience, usage = patience or Patience(), usage or Usage()
    patience.silent_endpoints.update(_silent_endpoints(envelope, history))

    async def attempt() -> Outcome:
        usage.Clear()
        step = Step(envelope, brief, history, team, services, journal, usage, is_held=is_held, patience=patience)
        outcome = await _completed(step, ROLES[envelope.receiver](step))
        if deciding and (again := step.deciding.again):
            deciding.again = lambda memories: _completed(step, again(memories))
        return outcome

    return await retry(attempt)


async def _completed(step: Step, work: Awaitable[Outcome]) -> Outcome:
    try:
        outcome = await work
    except Failure as failure:
        step.journal.read(failure.memory_ids)
        outcome, step.deciding.revision = failed(failure.error), failure.revision or step.deciding.revision
    if step.usage.model_calls:
        outcome.usage.CopyFrom(step.usage)
    for sent in outcome.envelopes:
        sent.silent_endpoints.extend(sorted(step.patience.silent_endpoints))
    outcome.consulted.extend(step.consulted)
    outcome.caveats.extend(step.caveats)
    if step.team.config.remember:
        outcome.rules_revision = step.deciding.revision
    for name, endpoint in step.services.chat.endpoints.items() if step.services.chat else ():
        outcome.endpoints[name or ""] = endpoint.default_model
    return outcome


def _silent_endpoints(envelope: Envelope, history: Sequence[Envelope]) -> set[str]:
    """A model's claims need a model's review, so once any specialist has had a reply, it is worth waiting again."""
    if envelope.receiver != Role.CRITIC:
        return set(envelope.silent_endpoints)
    if any(sent.finding.by_model for sent in history):
        return set()
    return {name for sent in history for name in sent.silent_endpoints}


def _with_payload(envelope: Envelope, history: Sequence[Envelope]) -> Envelope:
    """A payload that was too large to travel is in its sender's stored outcome."""
    place = envelope.receiver, envelope.round, envelope.part
    return next(sent for sent in history if (sent.receiver, sent.round, sent.part) == place)
