"""The range that the rules imply for a property that declares none.

Senders often quote their numbers. Left as text, "30" would be greater than "200", and `not paid(?t, true)` would hold
of a ticket whose `paid` is "true".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from veche_ontology.language.datatypes import DATATYPES, Datatype, spelt_quantity
from veche_ontology.language.operands import VALUE, matched_kinds, needed_kinds, scopes
from veche_ontology.language.rules import Aggregate, Body, Call, Rule, Triple
from veche_ontology.language.values import Literal, Term, text
from veche_ontology.language.vocabulary import Property, Vocabulary

_FIGURES = re.compile(r"\W*\d[\W\d]*")


class _Ordered(Datatype):
    """For values that the rules order only against each other, so that nothing but their spelling tells their kind."""

    def read(self, lexical: str) -> Term:
        if (quantity := spelt_quantity(lexical)) is not None:
            return quantity
        if _FIGURES.fullmatch(lexical):
            raise ValueError(
                f"{lexical[:80]!r} would be ordered as text. Write it like 1200.5 or 2027-03-01, "
                'or give it the datatype "string"'
            )
        return text(lexical)


_BY_SPELLING = _Ordered("Literal", "any")


def implied_ranges(rules: Sequence[Rule], vocabulary: Vocabulary) -> dict[str, Datatype]:
    """What a built-in needs comes first, then the constants that a value is matched with, and then its spelling."""
    bodies = [body for rule in rules for body in scopes(rule.body)]
    needed = _by_property(pair for body in bodies for pair in needed_kinds(body, vocabulary))
    matched = _by_property(pair for body in bodies for pair in matched_kinds(body))
    ranges = {}
    for name in needed.keys() | matched.keys():
        if isinstance(term := vocabulary.terms.get(name), Property) and term.datatypes:
            continue
        # A property that is matched with text may well hold numbers too.
        if datatype := _only(needed[name] - {VALUE} or (set() if "string" in matched[name] else matched[name])):
            ranges[name] = datatype
        elif VALUE in needed[name]:
            ranges[name] = _BY_SPELLING
    return ranges


def as_facts_are_read(body: Body, ranges: Mapping[str, Datatype]) -> Body:
    """Reads the quoted values of an ask as the same words in a fact would be read."""

    def read(atoms: Iterable[Triple]) -> Iterator[Triple]:
        for predicate, subject, value in atoms:
            is_quoted = predicate in ranges and isinstance(value, Literal) and value.kind == "string"
            yield predicate, subject, ranges[predicate].read(value.value) if is_quoted else value

    def inside(call: Call) -> Call:
        if not isinstance(call.builtin, Aggregate):
            return call
        return call._replace(builtin=replace(call.builtin, body=as_facts_are_read(call.builtin.body, ranges)))

    return Body(tuple(read(body.atoms)), tuple(read(body.absent)), tuple(map(inside, body.calls)))


def _only(kinds: set[str]) -> Datatype | None:
    widest = kinds - {"date"} if "dateTime" in kinds else kinds
    return DATATYPES.get(min(widest)) if len(widest) == 1 else None


def _by_property(pairs: Iterable[tuple[str, str]]) -> defaultdict[str, set[str]]:
    kinds: defaultdict[str, set[str]] = defaultdict(set)
    for name, kind in pairs:
        kinds[name].add(kind)
    return kinds
