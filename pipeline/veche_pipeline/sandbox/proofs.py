"""A fact may follow from memory in several ways. Which one a worker found first is a choice, and replays as one."""

from collections.abc import Iterator, MutableSequence, Sequence, Set

from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import ProofStep


def follow_recorded_proofs(replayed: Result, recorded: Result, standing: Set[str]) -> None:
    """Where both reached the same conclusion from memory, takes the recorded proof if all its memories stood then."""
    earlier = dict(_proofs(recorded))
    for proven, proof in _proofs(replayed):
        chosen = earlier.get(proven)
        if chosen and _memories(chosen) | _memories(proof) and _memories(chosen) <= standing:
            del proof[:]
            proof.extend(chosen)


def _proofs(result: Result) -> Iterator[tuple[tuple[object, ...], MutableSequence[ProofStep]]]:
    for conclusion in result.conclusions:
        yield (conclusion.ask, conclusion.truth), conclusion.refutation
        for answer in conclusion.answers:
            yield (conclusion.ask, conclusion.truth, frozenset(answer.bindings.items())), answer.proof
    for violation in result.violations:
        yield (violation.subject, violation.reason), violation.proof


def _memories(proof: Sequence[ProofStep]) -> set[str]:
    return {step.memory_id for step in proof if step.memory_id}
