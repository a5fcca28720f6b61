"""Every proof that a result holds."""

from collections.abc import Hashable, Iterator, MutableSequence

from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import ProofStep


def proofs_in(result: Result) -> Iterator[tuple[Hashable, MutableSequence[ProofStep]]]:
    """Each with a key for what it proves, which is the same in any result that concludes the same."""
    for field, conclusion in [*(("", each) for each in result.conclusions), *result.output_proofs.items()]:
        yield (field, conclusion.ask, conclusion.truth), conclusion.refutation
        for answer in conclusion.answers:
            yield (field, conclusion.ask, conclusion.truth, frozenset(answer.bindings.items())), answer.proof
    for kind, findings in (("violation", result.violations), ("escalation", result.escalations)):
        for found in findings:
            yield (kind, found.subject, found.reason), found.proof
