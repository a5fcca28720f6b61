"""A team's own asks about one individual, which give its typed output.

A task's ask is answered for a reader, and so leaves out what is above their clearance. A probe is answered for a
decision: hidden facts count in full, and only its proofs are masked.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from veche_ontology.language.rules import Aggregate, Body, Call, Triple, ground
from veche_ontology.language.syntax import Sentence
from veche_ontology.language.values import Term, Variable, text
from veche_ontology.language.vocabulary import Vocabulary
from veche_schemas.v1.rules_pb2 import Conclusion

TASK, VALUE = Variable("?task"), Variable("?value")


class ProbeResult(NamedTuple):
    conclusion: Conclusion
    """It has one answer for each distinct `?value`, and binds no other variable, since that might be hidden."""
    others: Sequence[str] = ()
    """When nothing is known of the individual: some subjects of the task's facts for which the probe does hold."""
    withheld: Sequence[str] = ()
    """The values that a task's own ask would not get. They fill the output, and no proof or sentence repeats them."""


def individual_called(spelling: str, vocabulary: Vocabulary) -> str:
    """For a spelling that is no name, such as `a<b`, an individual that no fact can be about."""
    try:
        return vocabulary.individuals.resolve(spelling)
    except ValueError:
        return f"<<{spelling}>>"


def bound(probe: Sentence, individual: str, vocabulary: Vocabulary) -> Sentence:
    """The probe with the individual in the place of `?task`. The name is never parsed, so it cannot act as syntax."""
    binding: dict[Term, Term] = {TASK: individual}

    def atom(each: Triple) -> Triple:
        # As the value of a data property, as in reference(?order, ?task), the name is text.
        if each[2] == TASK and (owner := vocabulary.properties.get(each[0])) and owner.takes == "value":
            each = each[0], each[1], text(individual.strip("<>"))
        return ground(each, binding)

    def call(each: Call) -> Call:
        if isinstance(each.builtin, Aggregate):
            each = each._replace(builtin=replace(each.builtin, body=body(each.builtin.body)))
        return each.grounded(binding)

    def body(each: Body) -> Body:
        return Body(tuple(map(atom, each.atoms)), tuple(map(atom, each.absent)), tuple(map(call, each.calls)))

    return probe._replace(body=body(probe.body), head=probe.head and body(probe.head))
