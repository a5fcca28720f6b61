"""The steps of a proof that are no facts: what a built-in computed, and what a `not` found absent."""

from collections.abc import Iterator

from veche_ontology.engine.groupings import Packing
from veche_ontology.language.builtin.comparison import DISTINCT
from veche_ontology.language.rules import Body, Call, Derivation, Triple, absences, statement
from veche_schemas.v1.rules_pb2 import ORIGIN_ABSENCE, ORIGIN_BUILTIN, ProofStep


def conditions(derivation: Derivation, *, masked: bool) -> Iterator[ProofStep]:
    """The steps for a rule's built-ins and `not`. Beside a secret they keep their variables."""
    body: Body = derivation[0].body
    for call, arguments in zip(body.calls, derivation[len(derivation) - len(body.calls) :], strict=True):
        if call.builtin is not DISTINCT and type(call.builtin) is not Packing:
            yield computed(call if masked else Call(call.builtin, arguments))
    yield from map(absent, body.absent if masked else absences(derivation))


def computed(call: Call) -> ProofStep:
    return ProofStep(fact=str(call), origin=ORIGIN_BUILTIN)


def absent(atom: Triple) -> ProofStep:
    return ProofStep(fact=f"not {statement(atom)}", origin=ORIGIN_ABSENCE)
