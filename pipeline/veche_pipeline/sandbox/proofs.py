"""A fact may follow from memory in several ways. Which one a worker found first is a choice, and replays as one."""

from collections.abc import Iterator, Mapping, MutableSequence, Sequence

from veche_ontology import Ontology
from veche_schemas.errors import Failure
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, Fact, ProofStep

Triples = Mapping[str, Sequence[Fact]]


def follow_recorded_proofs(replayed: Result, recorded: Result, ontology: Ontology, standing: Triples) -> None:
    """Where both reached a conclusion from different memories, takes the recorded proof if they bear it out."""
    earlier = dict(_proofs(recorded))
    for proven, proof in _proofs(replayed):
        chosen = earlier.get(proven)
        if not chosen or _from_memory(chosen) == _from_memory(proof):
            continue
        if all(_states(ontology, standing, memory_id, fact) for memory_id, fact in _from_memory(chosen)):
            del proof[:]
            proof.extend(chosen)


def _states(ontology: Ontology, standing: Triples, memory_id: str, fact: str) -> bool:
    if memory_id not in standing:
        return False
    try:
        verdict = ontology.knowledge().decide(standing[memory_id], [fact])
    except Failure:
        return False
    return verdict.conclusions[0].truth == TRUTH_TRUE


def _proofs(result: Result) -> Iterator[tuple[tuple[object, ...], MutableSequence[ProofStep]]]:
    for conclusion in result.conclusions:
        yield (conclusion.ask, conclusion.truth), conclusion.refutation
        for answer in conclusion.answers:
            yield (conclusion.ask, conclusion.truth, frozenset(answer.bindings.items())), answer.proof
    for violation in result.violations:
        yield (violation.subject, violation.reason), violation.proof


def _from_memory(proof: Sequence[ProofStep]) -> set[tuple[str, str]]:
    return {(step.memory_id, step.fact) for step in proof if step.memory_id}
