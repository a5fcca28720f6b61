"""Atoms and calls as English clauses, in the words that the ontology's labels give."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property, lru_cache

from veche_ontology.language.builtin.formulas import COMPARISONS
from veche_ontology.language.rules import AS_CLASS, DIFFERENT_FROM, SAME_AS, VIOLATION, Aggregate, Body, Call, Triple
from veche_ontology.language.values import FALSE, TRUE, Term, Variable, is_intermediate, plain
from veche_ontology.language.vocabulary import Class, Property, Vocabulary
from veche_ontology.proofs.nouns import as_verb, one, several

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\WA-Z_]+")
_LINKS = {SAME_AS: "is the same as", DIFFERENT_FROM: "differs from"}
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
_AGGREGATED = {"sum": "sum", "count": "number", "min": "least value", "max": "greatest value", "avg": "average"}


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
    """For one ask or answer. A variable without a value is called by what it is: "a line", and later "the line".

    With `as_facts`, the clauses are things that are or could be stated, and not the answer to an ask.
    """

    def __init__(
        self, vocabulary: Vocabulary, whole: Body, values: Mapping[str, str], *, as_facts: bool = False
    ) -> None:
        self._vocabulary = vocabulary
        self._said: dict[Term, str] = {f"?{name}": value for name, value in values.items()}
        self._whole = whole
        self._as_facts = as_facts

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
        stated = [self._atom(atom, body) for atom in body.atoms]
        clauses = filter(None, [*stated, *map(self._call, body.calls)])
        return listed([*clauses, *(f"nothing shows that {self._atom(atom)}" for atom in body.absent)])

    def _atom(self, atom: Triple, within: Body | None = None) -> str:
        """Empty for a value that is only compared, which is said there: "the amount of r1 is more than 500"."""
        predicate, subject, value = atom
        term = self._vocabulary.find(predicate)
        assert term
        is_known = not self._is_new(subject)
        who, label = self._term(subject), called(term)
        if isinstance(term, Class):
            return f"{who} is classed as {label}"
        if predicate == VIOLATION:
            return f"{who} breaks a rule" + ("" if self._is_open(value) else f" ({self._term(value, 'reason')})")
        if value in (TRUE, FALSE):
            return f"for {who}, “{label}” is {plain(value)}"
        if verb := _LINKS.get(predicate) or as_verb(label, takes_individuals=term.takes == "individual"):
            kind = self._vocabulary.find(term.ranges[0]) if term.ranges else None
            what = self._term(value, called(kind) if isinstance(kind, Class) else "")
            return f"{who} {verb} {'someone or ' * (what == 'something' and verb.endswith(' by'))}{what}"
        whose = f"its {label}" if who == "it" else f"the {label} of {who}"
        if self._is_open(value):
            return f"{whose} is known" if within and self._as_facts else f"{who} has any {label}"
        if not self._is_new(value):
            has_one_of_many = self._as_facts and term.takes == "individual"
            return (
                f"{who} has the {label} {self._term(value)}" if has_one_of_many else f"{whose} is {self._term(value)}"
            )
        if within and is_known and self._is_only_compared(value, within):
            self._said[value] = whose
            return ""
        return f"{who} has {self._term(value, label)}"

    def _call(self, call: Call) -> str:
        """Empty for a part of a formula, which is said where its result is used."""
        name = call.builtin.name.removeprefix("not ")
        verb = "is" if name == call.builtin.name else "is not"
        result = call.arguments[0]
        if name in _COMPARED:
            return f"{self._term(result)} {verb} {_COMPARED[name]}{self._term(call.arguments[1])}"
        if isinstance(call.builtin, Aggregate):
            computed = self._aggregate(call.builtin, call.builtin.body.grounded(call.builtin.group(call.inputs)))
        elif call.builtin.form:
            computed = call.builtin.form.partition(" = ")[2].format(*map(self._term, call.arguments[1:]))
        else:
            test = " ".join(_WORD.findall(name.removeprefix("swrlb:"))).lower()
            return f"“{test}” {verb} true of {listed([*map(self._term, call.arguments)])}"
        if is_intermediate(result) or (self._is_new(result) and not self._is_open(result)):
            self._said[result] = computed
            return ""
        return f"{computed} {verb} {self._term(result)}"

    def _aggregate(self, aggregate: Aggregate, inner: Body) -> str:
        """Such as "the sum of the amounts of the lines of c1", or else with its conditions in brackets."""
        what = f"the {_AGGREGATED[aggregate.name]} of"
        if members := self._members(aggregate.target, inner):
            return f"{what} {members.removeprefix('the ') if aggregate.name == 'count' else members}"
        outside = dict(self._said)
        where = self.body(inner)
        counted = "cases (where" if aggregate.name == "count" else f"{self._term(aggregate.target)} (wherever"
        self._said = outside
        return f"{what} {counted} {where})"

    def _members(self, target: Term, inner: Body) -> str:
        """Empty unless the body is nothing but a path of nouns from something known to the target."""
        path = {value: (self._vocabulary.find(predicate), subject) for predicate, subject, value in inner.atoms}
        nouns = []
        while self._is_new(target) and target in path:
            term, target = path.pop(target)
            if not isinstance(term, Property) or as_verb(called(term), takes_individuals=term.takes == "individual"):
                return ""
            nouns.append(f"the {several(called(term))}")
        is_path = len(nouns) == len(inner.atoms) and not (inner.calls or inner.absent or self._is_new(target))
        return " of ".join([*nouns, self._term(target)]) if is_path else ""

    def _term(self, term: Term, noun: str = "") -> str:
        """Two variables that would be called the same are told apart by the second's letter."""
        if type(term) is not Variable:
            return plain(term)
        if term in self._said:
            return self._said[term]
        first, later = (one(noun), f"the {noun}") if noun else ("something", "it")
        if self._is_open(term):
            return first
        if later in self._said.values():
            first = later = f"{noun} {term[1:].upper()}".strip()
        self._said[term] = later
        return first

    def _is_new(self, term: Term) -> bool:
        return type(term) is Variable and term not in self._said

    def _is_open(self, term: Term) -> bool:
        return self._is_new(term) and (self._uses[term] < 2 or term == "?any")

    def _is_only_compared(self, term: Term, body: Body) -> bool:
        return self._uses[term] == 1 + sum(call.arguments.count(term) for call in body.calls)
