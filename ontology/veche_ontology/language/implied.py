"""The range that the rules imply for a property that declares none.

Senders often quote their numbers. Left as text, "30" would be greater than "200", and `not paid(?t, true)` would hold
of a ticket whose `paid` is "true".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from veche_ontology.language import times
from veche_ontology.language.datatypes import DATATYPES, Datatype
from veche_ontology.language.operands import VALUE, matched_kinds, needed_kinds
from veche_ontology.language.rules import Body, Rule, Triple
from veche_ontology.language.values import Literal, Term, text
from veche_ontology.language.vocabulary import Property, Vocabulary

_FIGURES = re.compile(r"\W*\d[\W\d]*")


class _Ordered(Datatype):
    """For values that the rules order only against each other, so that nothing but their spelling tells their kind."""

    def read(self, lexical: str) -> Term:
        for kind in ("decimal", *times.KINDS):
            with suppress(ValueError):
                return DATATYPES[kind].read(lexical)
        if _FIGURES.fullmatch(lexical):
            raise ValueError(
                f"{lexical[:80]!r} would be ordered as text. Write it like 1200.5 or 2027-03-01, "
                'or give it the datatype "string"'
            )
        return text(lexical)


_BY_SPELLING = _Ordered("Literal", "any")


def implied_ranges(rules: Sequence[Rule], vocabulary: Vocabulary) -> dict[str, Datatype]:
    """What a built-in needs comes first, then the constants that a value is matched with, and then its spelling."""
    needed = _by_property(pair for rule in rules for pair in needed_kinds(rule.body, vocabulary))
    matched = _by_property(pair for rule in rules for pair in matched_kinds(rule.body))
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

    return body._replace(atoms=tuple(read(body.atoms)), absent=tuple(read(body.absent)))


def _only(kinds: set[str]) -> Datatype | None:
    widest = kinds - {"date"} if "dateTime" in kinds else kinds
    return DATATYPES.get(min(widest)) if len(widest) == 1 else None


def _by_property(pairs: Iterable[tuple[str, str]]) -> defaultdict[str, set[str]]:
    kinds: defaultdict[str, set[str]] = defaultdict(set)
    for name, kind in pairs:
        kinds[name].add(kind)
    return kinds
