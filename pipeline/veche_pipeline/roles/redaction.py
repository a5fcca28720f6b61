"""Takes the secrets out of a task without changing what the rules make of it."""

import re
from collections import Counter
from collections.abc import Iterable

from veche_pipeline.memory.memories import Memories
from veche_pipeline.roles.deciding import run_rules
from veche_pipeline.teams.team import Team
from veche_pipeline.text.secrets import redact
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.rules_pb2 import Conclusion
from veche_schemas.v1.task_pb2 import Task

_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.)*+)"')
_MARKER = re.compile(r"\[secret:[\w-]+\]")


def redact_task(task: Task) -> None:
    """Changes the task in place. A second secret gets a marker such as [secret:token-2], and an equal one the same.

    The number only counts the task's secrets. Unlike a hash, it gives nobody a way to test a guess.
    """
    markers: dict[str, str] = {}
    counts: Counter[str] = Counter()

    def marker(kind: str, secret: str) -> str:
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


async def check_redaction(sent: Task, redacted: Task, team: Team, memories: Memories) -> None:
    """Raises Invalid if the rules decide otherwise without the secrets, as when one of them measures a password."""
    if sent.facts == redacted.facts and sent.ask == redacted.ask:
        return
    if await _decided(sent, team, memories) != await _decided(redacted, team, memories):
        changed = (f"facts[{n}].value" for n, fact in enumerate(sent.facts) if fact != redacted.facts[n])
        raise Invalid(
            "holds a secret, which Veche does not store, and the verdict depends on it. "
            "Send a hash of it, or a fact with what the rules need to know.",
            field=next(changed, "ask"),
        )


async def _decided(task: Task, team: Team, memories: Memories) -> object:
    """What the rules say, with the secrets left out. Nothing of it is stored or shown."""
    try:
        verdict = (await run_rules(task, team, memories, revision=None, with_output=True)).verdict
    except Failure as failure:
        return failure.error.code
    conclusions = [*verdict.conclusions, *(probed.conclusion for probed in verdict.probed)]
    return [*map(_answers, conclusions)], _blanked(f"{each.subject} {each.reason}" for each in verdict.violations)


def _answers(conclusion: Conclusion) -> object:
    bindings = (each for answer in conclusion.answers for each in answer.bindings.values())
    return conclusion.truth, _blanked(bindings)


def _blanked(texts: Iterable[str]) -> list[str]:
    return sorted(_MARKER.sub("", redact(text)) for text in texts)
