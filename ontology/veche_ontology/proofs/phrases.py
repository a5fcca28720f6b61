"""Atoms and calls as English clauses, in the words that the ontology's labels give."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property, lru_cache

from veche_ontology.language.builtin.formulas import COMPARISONS
from veche_ontology.language.rules import AS_CLASS, DIFFERENT_FROM, SAME_AS, VIOLATION, Aggregate, Body, Call, Triple
from veche_ontology.language.values import FALSE, TRUE, Term, Variable, is_intermediate, plain
from veche_ontology.language.vocabulary import Class, Property, Vocabulary

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\WA-Z_]+")
_AUXILIARIES = {"is", "are", "was", "were", "has", "have", "had", "can", "may", "must", "should", "will", "does"}
_PREPOSITIONS = {"about", "as", "at", "by", "for", "from", "in", "into", "of", "on", "than", "to", "under", "with"}
_THIRD_PERSON = re.compile(r"\w*[^\Wisu]s").fullmatch
_LINKS = {SAME_AS: "is the same as", DIFFERENT_FROM: "differs from", VIOLATION: "is in violation for"}
_COMPARED = {
    COMPARISONS[sign].name: words
    for sign, words in {
        "=": "",
        "!=": "other than ",
        "<": "less than ",
        "<=": "at most ",
        ">": "more than ",
        ">=": "at least ",
    }.items()
}
_AGGREGATED = {"sum": "sum of", "count": "number of", "min": "least", "max": "greatest", "avg": "average of"}


def called(term: Class | Property) -> str:
    return term.label or _term_in_words(term.name)


def in_words(name: str) -> str:
    """`VipCustomer` is "vip customer"."""
    words = _WORD.findall(re.split(r"[#/:]", name.removesuffix(AS_CLASS).rstrip(">"))[-1])
    return " ".join(word if word.isupper() else word.lower() for word in words) or name


# Only an ontology's names are kept. An individual's may be one that an erasure must remove.
_term_in_words = lru_cache(maxsize=10_000)(in_words)


def listed(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


class Phrases:
    """For one ask or answer. A variable without a value is "something", or a capital if it comes up again."""

    def __init__(self, vocabulary: Vocabulary, whole: Body, values: Mapping[str, str]) -> None:
        self._vocabulary = vocabulary
        self._said: dict[Term, str] = {f"?{name}": value for name, value in values.items()}
        self._whole = whole

    @cached_property
    def _uses(self) -> Counter[Term]:
        whole = self._whole
        inner = [
            (aggregate.target, *call.arguments) for aggregate in whole.aggregates() for call in aggregate.body.calls
        ]
        targets = [aggregate.target for aggregate in whole.aggregates()]
        rows = [*whole.patterns(), *(call.arguments for call in whole.calls), *inner, targets]
        return Counter(term for row in rows for term in row if type(term) is Variable)

    def body(self, body: Body) -> str:
        clauses = [*map(self._atom, body.atoms), *filter(None, map(self._call, body.calls))]
        return listed([*clauses, *(f"nothing shows that {self._atom(atom)}" for atom in body.absent)])

    def _atom(self, atom: Triple) -> str:
        predicate, subject, value = atom
        term = self._vocabulary.find(predicate)
        assert term
        who, label = self._term(subject), _LINKS.get(predicate) or called(term)
        if isinstance(term, Class):
            return f"{who} is classed as {label}"
        what, words = self._term(value), label.lower().split()
        if words[0] in _AUXILIARIES or predicate in _LINKS:
            return f"for {who}, “{label}” is {what}" if value in (TRUE, FALSE) else f"{who} {label} {what}"
        if words[-1] in _PREPOSITIONS:
            return f"{who} {'' if _THIRD_PERSON(words[0]) else 'is '}{label} {what}"
        if term.takes == "individual" and len(words) == 1 and _THIRD_PERSON(words[0]):
            return f"{who} {label} {what}"
        return f"{who} has any {label}" if self._is_open(value) else f"the {label} of {who} is {what}"

    def _call(self, call: Call) -> str:
        """Empty for a part of a formula, which is said where its result is used."""
        name = call.builtin.name.removeprefix("not ")
        verb = "is" if name == call.builtin.name else "is not"
        first, *rest = map(self._term, call.arguments)
        if name in _COMPARED:
            return f"{first} {verb} {_COMPARED[name]}{rest[0]}"
        if isinstance(call.builtin, Aggregate):
            inner = call.builtin.body.grounded(call.builtin.group(call.inputs))
            where = self.body(inner)
            computed = f"the {_AGGREGATED[name]} {self._term(call.builtin.target)} (where {where})"
        elif call.builtin.form:
            computed = call.builtin.form.partition(" = ")[2].format(*rest)
        else:
            test = " ".join(_WORD.findall(name.removeprefix("swrlb:"))).lower()
            return f"“{test}” {verb} true of {listed([first, *rest])}"
        if is_intermediate(call.arguments[0]):
            self._said[call.arguments[0]] = computed
            return ""
        return f"{computed} {verb} {first}"

    def _term(self, term: Term) -> str:
        if type(term) is not Variable:
            return plain(term)
        return "something" if self._is_open(term) else self._said.get(term, term[1:].upper())

    def _is_open(self, term: Term) -> bool:
        return type(term) is Variable and term not in self._said and (self._uses[term] < 2 or term == "?any")
