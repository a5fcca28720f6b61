"""Proofs for people to read: as an indented tree, or as sentences."""

from collections.abc import Sequence

from veche_schemas.v1 import rules_pb2
from veche_schemas.v1.rules_pb2 import ProofStep

_MAX_DEPTH = 30
_ORIGINS = {
    rules_pb2.ORIGIN_TASK: ("task", "The task states {fact}."),
    rules_pb2.ORIGIN_MEMORY: ("memory {memory}", "Memory {memory} states {fact}."),
    rules_pb2.ORIGIN_ONTOLOGY: ("ontology", "The ontology states {fact}."),
    rules_pb2.ORIGIN_MODEL: ("extracted by a model", "A model extracted {fact}."),
    rules_pb2.ORIGIN_ABSENCE: ("none is known", "Nothing shows {denied}."),
    rules_pb2.ORIGIN_BUILTIN: ("computed", "By computation{premises}, {fact}."),
    rules_pb2.ORIGIN_ASSUMPTION: ("supposed", "Suppose {fact}."),
    rules_pb2.ORIGIN_HIDDEN: ("hidden", "A memory states {fact}."),
}
_DERIVED = ("by {rule}", "By {rule}, {fact} follows{premises}.")


def as_tree(proof: Sequence[ProofStep]) -> str:
    """Each conclusion above its premises. A derived step that is used again is not expanded again."""
    used = {premise for step in proof for premise in step.premises}
    waiting = [(n, "", "") for n in reversed(range(len(proof))) if n not in used]
    lines, shown = [], set()
    while waiting:
        n, branch, indent = waiting.pop()
        step = proof[n]
        if len(indent) > 3 * _MAX_DEPTH and step.premises and n not in shown:
            lines.append(f"{branch}{step.fact}  [see below]")
            waiting.insert(0, (n, "", ""))
            continue
        again = n in shown and step.premises
        lines.append(f"{branch}{step.fact}  [{'see above' if again else _fill(0, step, proof)}]")
        shown.add(n)
        for k, premise in enumerate([] if again else reversed(step.premises)):
            waiting.append((premise, indent + ("├─ " if k else "└─ "), indent + ("│  " if k else "   ")))
    return "\n".join(lines)


def as_sentences(proof: Sequence[ProofStep]) -> list[str]:
    """One for each step, with the conclusion last."""
    return [_fill(1, step, proof) for step in proof]


def _fill(form: int, step: ProofStep, proof: Sequence[ProofStep]) -> str:
    facts = [proof[n].fact for n in step.premises]
    listed = f"{', '.join(facts[:-1])} and {facts[-1]}" if len(facts) > 1 else "".join(facts)
    return _ORIGINS.get(step.origin, _DERIVED)[form].format(
        fact=step.fact,
        denied=step.fact.removeprefix("not "),
        memory=step.memory_id + (step.task_id and f", left by the task {step.task_id}" + "," * form),
        rule=f"`{step.rule}`" if form else step.rule,
        premises=listed and f" from {listed}",
    )
