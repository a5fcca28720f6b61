"""A team's `remember` rules. Their heads hold for later tasks, and never for the task that is being decided."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from google.protobuf.struct_pb2 import Value

from veche_ontology.engine.closure import Closure
from veche_ontology.language.facts import FactReader
from veche_ontology.language.limits import LimitReached
from veche_ontology.language.rules import Body, Triple, ground, variables
from veche_ontology.language.syntax import Sentence
from veche_ontology.language.values import TRUE, Literal, Term, kind_in_words, plain
from veche_ontology.language.vocabulary import Vocabulary
from veche_ontology.probes import TASK
from veche_ontology.proofs.explanation import Explainer
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import Fact

MOST_REMEMBERED = 1000


class Remembered(NamedTuple):
    facts: Sequence[Fact] = ()
    sources: Sequence[str] = ()
    """The memories that the names and values in those facts come from."""


def checked_heads(rule: Sentence, vocabulary: Vocabulary) -> list[str]:
    """The predicates that it remembers. Raises Invalid. The parser has refused unsafe variables."""
    if rule.head is None:
        raise Invalid("a remember rule needs -> and then the facts to remember.")
    if rule.head.absent or rule.head.calls:
        raise Invalid("only classes and properties can be remembered, without `not`, comparisons or built-ins.")
    if TASK not in variables(rule.body.atoms):
        raise Invalid("an atom before -> must be about ?task, or every task would remember the same facts again.")
    for predicate, _, _ in rule.head.atoms:
        if predicate in vocabulary.reported:
            raise Invalid(f"{predicate} cannot be remembered. Remember a fact, and let a rule conclude it from that.")
    return [atom[0] for atom in rule.head.atoms]


def remembered_by(rules: Sequence[Sentence], closure: Closure, explainer: Explainer, reader: FactReader) -> Remembered:
    """The rules must have `?task` bound. The explainer notes what each match rests on, as for a proof that is shown."""
    heads: dict[Triple, None] = {}
    of_values = Explainer(closure)
    for rule in rules:
        assert rule.head is not None
        matches = []
        for match in closure.matcher.matches(rule.body, {}):
            if new := [fact for atom in rule.head.atoms if (fact := ground(atom, match)) not in heads]:
                heads |= dict.fromkeys(new)
                matches.append(match)
            if len(heads) > MOST_REMEMBERED:
                raise LimitReached(f"the remember rules passed the limit of {MOST_REMEMBERED:,} facts for one task")
        explainer.note_matches(rule.body, matches)
        of_values.note_matches(_giving_values(rule.body, rule.head), matches)
    facts = [_as_fact(triple, reader) for triple in sorted(heads, key=str)]
    return Remembered(facts, sorted(set(of_values.facts.values())))


def _giving_values(body: Body, head: Body) -> Body:
    """The part of the body that says what the head's variables are, and not only whether to remember."""
    wanted = set(head.variables())
    if any(wanted.intersection(call.arguments) for call in body.calls):
        return body
    return Body(tuple(atom for atom in body.atoms if wanted.intersection(atom[1:])))


def _as_fact(triple: Triple, reader: FactReader) -> Fact:
    """A Fact that reads back as exactly this triple."""
    predicate, subject, value = triple
    for fact in _spellings(predicate, subject, value) if isinstance(subject, str) else ():
        with suppress(Invalid):
            if reader.read([fact]) == [triple]:
                return fact
    said = " and ".join(kind_in_words(term) for term in (subject, value) if term is not None)
    problem = f"{predicate} cannot be remembered for {said}. Check its range in the ontology."
    raise Failure(ERROR_CODE_INCONSISTENT, problem, field="remember")


def _spellings(predicate: str, subject: str, value: Term) -> Iterator[Fact]:
    """The plainest first."""
    if value is None:
        yield Fact(subject=subject, predicate="a", object=predicate)
    elif isinstance(value, str):
        yield Fact(subject=subject, predicate=predicate, object=value)
    else:
        kind = value.kind if isinstance(value, Literal) else "decimal"
        as_text = Value(string_value=plain(value))
        simple = {"boolean": Value(bool_value=value == TRUE)}.get(kind, as_text)
        if kind == "decimal":
            simple = Value(number_value=float(plain(value)))
        yield Fact(subject=subject, predicate=predicate, value=simple)
        yield Fact(subject=subject, predicate=predicate, value=as_text, datatype=kind)
