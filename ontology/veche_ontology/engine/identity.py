"""The meaning of sameAs, differentFrom, owl:Thing and owl:Nothing, as rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from veche_ontology.engine.closure import Closure
from veche_ontology.engine.log import Mark
from veche_ontology.language.builtin.definition import check
from veche_ontology.language.operands import says_different, scopes
from veche_ontology.language.rules import (
    ALIAS,
    CLASH,
    DIFFERENT_FROM,
    NOTHING,
    SAME_AS,
    THING,
    Body,
    Call,
    Rule,
    Triple,
    absences,
    ground,
    premises,
)
from veche_ontology.language.values import Term, Variable
from veche_ontology.language.vocabulary import Class, Vocabulary

X, Y, Z = Variable("?x"), Variable("?y"), Variable("?z")
_SAME = (SAME_AS, X, Y)
_SORTS_LATER = check("sorts after", lambda left, right: str(left) > str(right))


def identity_rules(vocabulary: Vocabulary, rules: Sequence[Rule]) -> Iterator[Rule]:
    """That everything is an owl:Thing, and the same as itself, is stored only if one of `rules` reads it."""
    yield Rule("Symmetric: sameAs", Body((_SAME,)), (SAME_AS, Y, X), restates=True)
    yield Rule("Symmetric: differentFrom", Body(((DIFFERENT_FROM, X, Y),)), (DIFFERENT_FROM, Y, X), restates=True)
    yield Rule("nothing differs from itself", Body(((DIFFERENT_FROM, X, X),)), None)
    yield Rule("owl:Nothing has no members", Body(((NOTHING, X, None),)), None)
    yield Rule("sameAs", Body((_SAME,), calls=(Call(_SORTS_LATER, (X, Y)),)), (ALIAS, X, None))
    read = {atom[0] for rule in rules for atom in _read_by(rule)}
    if SAME_AS in read:
        yield Rule("Reflexive: sameAs", Body(((THING, X, None),)), (SAME_AS, X, X))
    for atom in _places(vocabulary):
        # A hidden sameAs must not keep a violation from being reported.
        links = atom[0] not in vocabulary.reported
        yield Rule("sameAs", Body((atom, _SAME)), ground(atom, {X: Y}), restates=True, links=links)
        if read & {THING, SAME_AS} and atom[0] != THING:
            yield Rule(
                "everything is an owl:Thing", Body((atom,), calls=_individual(vocabulary, atom)), (THING, X, None)
            )


def merge_values(closure: Closure, since: Mark, may_merge: Callable[[Term, Term], bool]) -> list[Triple]:
    """Settles a functional property's two values by making them the same, where allowed. Returns the other clashes."""
    while clashes := closure.new_since(since, CLASH):
        pairs = [(absences(how)[0], how) for _, how, _ in clashes if how[0].merges]
        allowed = [(same, how) for same, how in pairs if may_merge(same[1], same[2])]
        if not allowed:
            break
        for same, how in allowed:
            closure.give([same], (Rule(how[0].name, Body(how[0].body.atoms), same, links=True), *premises(how)))
        closure.settle()
    return clashes


def _read_by(rule: Rule) -> Iterable[Triple]:
    """The `not sameAs` that comes with `!=` is never about one name twice, so it needs no reflexive facts."""
    if not rule.place:
        return rule.body.atoms
    calls = (call for body in scopes(rule.body) for call in body.calls)
    implied = {(SAME_AS, *call.arguments) for call in calls if says_different(call)}
    return (atom for atom in rule.body.patterns() if atom not in implied)


def _places(vocabulary: Vocabulary) -> Iterator[Triple]:
    """An atom for each place where an individual can stand, with ?x there."""
    for name, term in vocabulary.terms.items():
        if isinstance(term, Class):
            yield name, X, None
        else:
            yield name, X, Z
            if term.takes != "value":
                yield name, Z, X


def _individual(vocabulary: Vocabulary, atom: Triple) -> tuple[Call, ...]:
    term = vocabulary.terms[atom[0]]
    may_be_value = atom[2] == X and not isinstance(term, Class) and term.takes == "either"
    return (Call(check("is an individual", lambda value: type(value) is str, 1), (X,)),) if may_be_value else ()
