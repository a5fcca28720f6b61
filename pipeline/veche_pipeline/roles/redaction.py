"""Takes the secrets out of a task, and leaves a marker for each."""

import re
from collections import Counter
from collections.abc import Sequence

from veche_pipeline.memory.store.records import individuals
from veche_pipeline.text.sensitive.secrets import MARKER, redact, secret_in_names
from veche_schemas.errors import Invalid
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.)*+)"')
# What an input adds to a task's id to name the items of its lists, as in c7.line[1]. It is too short to be a secret.
_ITEMS = re.compile(r"(?:\.[A-Za-z]{1,15}\[\d{1,6}\]){1,2}").fullmatch


def redact_task(task: Task, *, earlier: Task | None = None) -> dict[str, str]:
    """Changes the task in place, and returns the secret behind each new marker, which must not be stored.

    A second secret gets a marker such as [secret:token-2], and an equal one the same. The number only counts secrets,
    on from the markers in the task and in the `earlier` one. Unlike a hash, it gives nobody a way to test a guess.

    Raises Invalid if a name holds a secret.
    """
    facts = task.facts[:]
    _refuse_secret_names(task.id, facts, earlier)
    texts = [fact.value for fact in facts if fact.value.string_value]
    if not (texts or task.question or task.ask or task.documents):
        return {}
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

    for value in texts:
        value.string_value = redact(value.string_value, marker)
    for n, ask in enumerate(task.ask):
        # Each quoted text is read alone, as a fact's value is.
        pieces = enumerate(_QUOTED.split(ask))
        task.ask[n] = '"'.join(redact(piece, marker if at % 2 else marker_unless_a_name) for at, piece in pieces)
    task.question = redact(task.question, marker)
    for document in task.documents:
        document.title, document.text = redact(document.title, marker), redact(document.text, marker)
    return {marker: secret for secret, marker in markers.items()}


def _refuse_secret_names(task_id: str, facts: Sequence[Fact], earlier: Task | None) -> None:
    """A name cannot give way to a marker, since memory knows the individual by it. Ids are stored in any case."""
    names = individuals(facts).difference([task_id], individuals(earlier.facts) if earlier else ())
    names = {name for name in names if not (name.startswith(task_id) and _ITEMS(name, len(task_id)))}
    if not (names and secret_in_names(names)):
        return
    for n, fact in enumerate(facts):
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
