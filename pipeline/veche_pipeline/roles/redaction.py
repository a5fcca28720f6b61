"""Takes the secrets out of a task without changing what the rules make of it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from veche_pipeline.memory.memories import Memories
from veche_pipeline.memory.store.records import individuals
from veche_pipeline.roles.agents import in_time
from veche_pipeline.roles.duties import agents_on_duty
from veche_pipeline.roles.inspection import inspect_unrecorded
from veche_pipeline.roles.rules.deciding import run_rules
from veche_pipeline.teams.team import Team
from veche_pipeline.text.secrets import MARKER, redact, secret_in_names
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.rules_pb2 import Conclusion, Fact
from veche_schemas.v1.task_pb2 import Task

_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.)*+)"')


def redact_task(task: Task, *, earlier: Task | None = None) -> dict[str, str]:
    """Changes the task in place, and returns the secret behind each new marker, which must not be stored.

    A second secret gets a marker such as [secret:token-2], and an equal one the same. The number only counts secrets,
    on from the markers in the task and in the `earlier` one. Unlike a hash, it gives nobody a way to test a guess.

    Raises Invalid if a name holds a secret.
    """
    _refuse_secret_names(task, earlier or Task())
    markers: dict[str, str] = {}
    counts: Counter[str] = Counter()

    def marker(kind: str, secret: str) -> str:
        if not markers:
            counts.update(_highest_numbers(task) | _highest_numbers(earlier or Task()))
        if secret not in markers:
            counts[kind] += 1
            markers[secret] = f"[secret:{kind}]" if counts[kind] == 1 else f"[secret:{kind}-{counts[kind]}]"
        return markers[secret]

    def marker_unless_a_name(kind: str, secret: str) -> str:
        """Names are ids, which the facts keep, so an ask must keep them too."""
        named = secret in task.id or any(secret in fact.subject or secret in fact.object for fact in task.facts)
        return secret if named else marker(kind, secret)

    for fact in task.facts:
        if fact.value.string_value:
            fact.value.string_value = redact(fact.value.string_value, marker)
    for n, ask in enumerate(task.ask):
        # Each quoted text is read alone, as a fact's value is.
        pieces = enumerate(_QUOTED.split(ask))
        task.ask[n] = '"'.join(redact(piece, marker if at % 2 else marker_unless_a_name) for at, piece in pieces)
    task.question = redact(task.question, marker)
    for document in task.documents:
        document.title, document.text = redact(document.title, marker), redact(document.text, marker)
    return {marker: secret for secret, marker in markers.items()}


def _refuse_secret_names(task: Task, earlier: Task) -> None:
    """A name cannot give way to a marker, since memory knows the individual by it. Ids are stored in any case."""
    names = individuals(task.facts) - individuals(earlier.facts) - {task.id}
    if not secret_in_names(names):
        return
    for n, fact in enumerate(task.facts):
        for field in ("subject", "object"):
            if (name := getattr(fact, field)) in names and (kind := secret_in_names([name])):
                message = f"holds a secret ({kind}), which Veche does not store. Use a hash of it as the name."
                raise Invalid(message, field=f"facts[{n}].{field}")


def without_secrets(text: str) -> str:
    """The same for a text as it was sent and as it was stored, whichever numbers its markers got."""
    return MARKER.sub("[secret]", redact(text))


def _highest_numbers(task: Task) -> Counter[str]:
    highest: Counter[str] = Counter()
    for kind, number in MARKER.findall(task.SerializeToString().decode("latin-1")):
        highest[kind] = max(highest[kind], int(number or 1))
    return highest


async def check_redaction(brief: Brief, secrets: Mapping[str, str], team: Team, memories: Memories) -> None:
    """Raises Invalid if the rules decide otherwise without the secrets, as when one of them measures a password.

    The inspectors run here too, since a rule may need the secret only beside their facts, or find it in one of them.
    """
    if not secrets:
        return
    task, inspected = brief.task, list[Fact]()
    for agent in agents_on_duty(team):
        inspected += (await in_time(agent, inspect_unrecorded(task, team, agent))).facts
    sent = Brief()
    sent.CopyFrom(brief)
    sent.task.ask[:] = [_restored(ask, secrets) for ask in task.ask]
    uncovered = [Fact.FromString(fact.SerializeToString()) for fact in inspected]
    for fact in (*sent.task.facts, *uncovered):
        if fact.value.string_value:
            fact.value.string_value = _restored(fact.value.string_value, secrets)
    if sent.task == task and uncovered == inspected:
        return
    # Both at one revision, or what another task leaves in between would pass for the secret's doing.
    revision, as_sent = await _decided(sent, uncovered, team, memories, None)
    if (revision, as_sent) != await _decided(brief, inspected, team, memories, revision):
        changed = (f"facts[{n}].value" for n, fact in enumerate(sent.task.facts) if fact != task.facts[n])
        raise Invalid(
            "holds a secret, which Veche does not store, and the verdict depends on it. "
            "Send a hash of it, or a fact with what the rules need to know.",
            field=next(changed, "documents" if sent.task.ask == task.ask else "ask"),
        )


def _restored(text: str, secrets: Mapping[str, str]) -> str:
    return MARKER.sub(lambda marker: secrets.get(marker[0], marker[0]), text)


async def _decided(
    brief: Brief, inspected: Sequence[Fact], team: Team, memories: Memories, revision: int | None
) -> tuple[int, object]:
    """The revision read, and what the rules say with the secrets left out. Nothing of it is stored or shown."""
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
    return sorted(map(without_secrets, texts))
