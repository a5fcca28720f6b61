"""Refuses a task whose verdict depends on a secret, since the rules see only its marker."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy

from veche_pipeline.memory.memories import Memories
from veche_pipeline.roles.agents import in_time
from veche_pipeline.roles.duties import agents_on_duty
from veche_pipeline.roles.inspection import inspect_unrecorded
from veche_pipeline.roles.redaction import without_secrets
from veche_pipeline.roles.rules.deciding import run_rules
from veche_pipeline.teams.team import Team
from veche_pipeline.text.sensitive.secrets import MARKER
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.rules_pb2 import Conclusion, Fact

_MOST_PAIRINGS = 250  # Four earlier secrets and four new ones can be equal in 208 ways.
# Characters for private use stand in for an earlier task's secrets, which are gone.
_FIRST_STAND_IN, _STAND_INS = 0xF0000, re.compile("[\U000f0000-\U000ffffd]+")
_STAND_IN_LENGTHS = (1, 200)
_NEEDS_A_SECRET = (
    "holds a secret, which Veche does not store, and the verdict depends on it. "
    "Send a hash of it, or a fact with what the rules need to know."
)
_NEEDS_AN_EARLIER_SECRET = (
    "names a task that held a secret, which Veche did not store, and the verdict may depend on what it was. "
    "Send all of the case's facts and asks again, with their secrets."
)


async def check_redaction(brief: Brief, secrets: Mapping[str, str], team: Team, memories: Memories) -> None:
    """Raises Invalid if the rules decide otherwise without the secrets, as when one of them measures a password.

    The inspectors run here too, since a rule may need the secret only beside their facts, or find it in one of them.
    """
    task, inspected = brief.task, list[Fact]()
    if not (secrets or (task.follows and b"[secret:" in task.SerializeToString())):
        return
    for agent in agents_on_duty(team):
        inspected += (await in_time(agent, inspect_unrecorded(task, team, agent))).facts
    texts = [*task.ask, *(fact.value.string_value for fact in (*task.facts, *inspected))]
    kinds = {marker[0]: marker[1] for text in texts for marker in MARKER.finditer(text)}
    new, inherited = ([each for each in kinds if (each in secrets) is is_new] for is_new in (True, False))
    if not (new or (task.follows and inherited)):
        return
    # All at one revision, or what another task leaves in between would pass for the secret's doing.
    revision, redacted = await _decided(brief, inspected, {}, team, memories, None)

    async def differs(meanings: Mapping[str, str]) -> bool:
        return (await _decided(brief, inspected, meanings, team, memories, revision))[1] != redacted

    if new and await differs(secrets):
        changed = (f"facts[{n}].value" for n, fact in enumerate(task.facts) if _holds(fact.value.string_value, new))
        in_ask = any(_holds(ask, new) for ask in task.ask)
        raise Invalid(_NEEDS_A_SECRET, field=next(changed, "ask" if in_ask else "documents"))
    for guess in _guesses(new, inherited, kinds) if task.follows and inherited else ():
        if await differs(guess):
            raise Invalid(_NEEDS_AN_EARLIER_SECRET, field="follows")


def _holds(text: str, markers: Iterable[str]) -> bool:
    return any(marker in text for marker in markers)


def _guesses(new: Sequence[str], inherited: Sequence[str], kinds: Mapping[str, str]) -> list[dict[str, str]]:
    """What the inherited secrets may have been: equal to new ones of their kind, or very short or very long."""
    pairings: list[dict[str, str]] = [{}]
    for marker in new:
        alike = [other for other in inherited if kinds[other] == kinds[marker]]
        pairings += [each | {marker: other} for each in pairings for other in alike if other not in each.values()]
        if len(pairings) > _MOST_PAIRINGS:
            raise Invalid(_NEEDS_AN_EARLIER_SECRET, field="follows")
    stand_ins = {marker: chr(_FIRST_STAND_IN + n) for n, marker in enumerate(inherited)}
    return pairings[1:] + [{marker: one * length for marker, one in stand_ins.items()} for length in _STAND_IN_LENGTHS]


async def _decided(
    brief: Brief,
    inspected: Sequence[Fact],
    meanings: Mapping[str, str],
    team: Team,
    memories: Memories,
    revision: int | None,
) -> tuple[int, object]:
    """The revision read, and what the rules say if the markers have these meanings. Nothing is stored or shown."""

    def restored(text: str) -> str:
        return MARKER.sub(lambda marker: meanings.get(marker[0], marker[0]), text)

    brief, inspected = deepcopy(brief), deepcopy(inspected)
    brief.task.ask[:] = [*map(restored, brief.task.ask)]
    for fact in (*brief.task.facts, *inspected):
        if fact.value.string_value:
            fact.value.string_value = restored(fact.value.string_value)
    try:
        decision = await run_rules(brief, team, memories, revision=revision, with_output=True, inspected=inspected)
    except Failure as failure:
        return failure.revision, failure.error.code
    verdict = decision.verdict
    conclusions = [*verdict.conclusions, *(probed.conclusion for probed in verdict.probed)]
    findings = [_blanked(f"{f.subject} {f.reason}" for f in each) for each in (verdict.violations, verdict.escalations)]
    return decision.revision, ([*map(_answers, conclusions)], findings, verdict.remembered.facts)


def _answers(conclusion: Conclusion) -> object:
    bindings = (each for answer in conclusion.answers for each in answer.bindings.values())
    return conclusion.truth, _blanked(bindings)


def _blanked(texts: Iterable[str]) -> list[str]:
    return sorted(without_secrets(_STAND_INS.sub("[secret:earlier]", text)) for text in texts)
