"""What kind of value each argument of a rule's built-ins has.

A rule that compared a date with a text would fail every task that it applies to. Such a text is read as the value
that it spells, and any other mismatch is refused when the rule is loaded.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from veche_ontology.language.builtin.catalogue import BUILTINS
from veche_ontology.language.builtin.comparison import ORDERINGS
from veche_ontology.language.builtin.definition import Builtin, check
from veche_ontology.language.builtin.formulas import QUANTITY
from veche_ontology.language.datatypes import DATATYPES
from veche_ontology.language.rules import SAME_AS, Aggregate, Body, Call, Triple
from veche_ontology.language.values import Literal, Term, Variable, written
from veche_ontology.language.vocabulary import Property, Vocabulary

_INDIVIDUAL, VALUE = "individual", "value"
_EQUALITIES = ("swrlb:equal", "swrlb:notEqual")
_COMPARISONS = {*ORDERINGS, *_EQUALITIES}
_DESCRIPTIONS = {
    _INDIVIDUAL: "the name of an individual",
    VALUE: "a value",
    QUANTITY: "a number, a date or a duration",
    "string": "text",
    "decimal": "a number",
    "boolean": "a boolean",
    "duration": "a duration",
    **dict.fromkeys(("date", "dateTime", "time"), "a date or a time"),
}
"""Kinds with the same description may stand in for each other."""
_QUANTITIES = ("decimal", "duration", "date", "dateTime", "time")
_AGGREGATED = {"sum": "decimal", "avg": "decimal", "min": VALUE, "max": VALUE, "count": ""}


def with_typed_operands(body: Body, vocabulary: Vocabulary, context: Body | None = None) -> Body:
    """Raises ValueError for a call that could never hold. `context` binds more variables, as a claim's body does."""
    if not body.calls:
        return body
    whole = context.joined(body) if context else body
    kinds = _computed_kinds(whole.calls) | dict(_declared_kinds(whole.atoms, vocabulary))
    calls = []
    for call in body.calls:
        arguments = (_fitted(call, term, wanted, kinds) for term, wanted in _wanted(call, kinds))
        builtin = call.builtin
        if isinstance(builtin, Aggregate):
            typed = with_typed_operands(_with_target(builtin), vocabulary, whole)
            inner = typed._replace(calls=typed.calls[:-1])
            builtin = replace(builtin, body=inner, target=typed.calls[-1].arguments[0])
        calls.append(Call(builtin, tuple(arguments)))
    # Two names of one individual must not pass for two, as they would in a rule that asks for a second approver.
    pairs = [call.arguments for call in calls if says_different(call)]
    apart = [(SAME_AS, a, b) for a, b in pairs if _kind(a, kinds) == _kind(b, kinds) == _INDIVIDUAL]
    return Body(body.atoms, (*body.absent, *apart), tuple(calls))


def says_different(call: Call) -> bool:
    """Whether it is `a != b` or `not a = b`. swrlb:notEqual, as SWRL defines it, compares only the names."""
    builtin = call.builtin
    return isinstance(builtin, Builtin) and bool(builtin.form) and builtin.name in ("swrlb:notEqual", "not swrlb:equal")


def scopes(body: Body) -> Iterator[Body]:
    """The body, and then the body as the inside of each of its aggregates sees it."""
    yield body
    for aggregate in body.aggregates():
        yield body.joined(_with_target(aggregate))


def _with_target(aggregate: Aggregate) -> Body:
    """The aggregate's body with one more call, which needs of the target what the aggregate does."""
    needs = replace(check(aggregate.name, bool, 1), kinds=(_AGGREGATED[aggregate.name],))
    return aggregate.body.joined(Body(calls=(Call(needs, (aggregate.target,)),)))


def needed_kinds(body: Body, vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """Each property that the body orders or computes with, and the kind that this needs: VALUE if any has an order."""
    if not body.calls:
        return
    kinds = dict(_declared_kinds(body.atoms, vocabulary)) | _computed_kinds(body.calls)
    for call in body.calls:
        orders = _name(call) in ORDERINGS
        for term, wanted in _wanted(call, kinds) if orders else _signature(call):
            if orders or wanted in (VALUE, QUANTITY) or (wanted in DATATYPES and wanted != "string"):
                yield from ((name, VALUE if wanted == QUANTITY else wanted) for name in _properties_of(term, body))


def matched_kinds(body: Body) -> Iterator[tuple[str, str]]:
    """Each property whose value the body matches with a constant, and the kind of that constant."""
    for name, _, value in (*body.atoms, *body.absent):
        if value is not None and type(value) is not Variable:
            yield name, _kind(value, {})
    for call in body.calls:
        if _name(call) in _EQUALITIES:
            for term, wanted in _wanted(call, {}):
                yield from ((name, wanted) for name in _properties_of(term, body) if wanted)


def _properties_of(term: Term, body: Body) -> list[str]:
    return [name for name, _, value in body.atoms if type(term) is Variable and value == term]


def _wanted(call: Call, kinds: dict[Term, str]) -> Iterator[tuple[Term, str]]:
    """Each argument with the kind that the call needs it to be, or with "" when any will do."""
    if _name(call) not in _COMPARISONS:
        return _signature(call)
    left, right = call.arguments
    if Variable not in (type(left), type(right)):
        return iter([(left, ""), (right, "")])
    fallback = VALUE if _name(call) in ORDERINGS else ""
    return iter([(left, _kind(right, kinds) or fallback), (right, _kind(left, kinds) or fallback)])


def _fitted(call: Call, term: Term, wanted: str, kinds: dict[Term, str]) -> Term:
    kind = _kind(term, kinds)
    if isinstance(term, Literal) and kind == "string" and wanted in DATATYPES and wanted != "string":
        return DATATYPES[wanted].read(term.value)
    if type(term) is Variable and _name(call) in _COMPARISONS and Variable not in map(type, _others(call, term)):
        return term  # The constant beside it is the one to convert or to blame.
    if not kind or not wanted or _DESCRIPTIONS[kind] == _DESCRIPTIONS[wanted]:
        return term
    if (VALUE in (kind, wanted) and _INDIVIDUAL not in (kind, wanted)) or (wanted == QUANTITY and kind in _QUANTITIES):
        return term
    advice = ' (write text and dates between quotes, "like this")' if type(term) is str else ""
    raise ValueError(f"{call} needs {_DESCRIPTIONS[wanted]}, but {written(term)[:80]} is {_DESCRIPTIONS[kind]}{advice}")


def _others(call: Call, term: Term) -> list[Term]:
    return [other for other in call.arguments if other != term]


def _kind(term: Term, kinds: dict[Term, str]) -> str:
    if type(term) is Variable:
        return kinds.get(term, "")
    if isinstance(term, Literal):
        return term.kind if term.kind in _DESCRIPTIONS else VALUE
    return _INDIVIDUAL if type(term) is str else "decimal"


def _declared_kinds(atoms: Sequence[Triple], vocabulary: Vocabulary) -> Iterator[tuple[Term, str]]:
    for predicate, subject, value in atoms:
        yield subject, _INDIVIDUAL
        owner = vocabulary.terms.get(predicate)
        if isinstance(owner, Property) and owner.takes != "either":
            kind = owner.datatypes[0].kind if owner.datatypes else owner.takes
            yield value, "decimal" if kind.endswith("number") else kind if kind in _DESCRIPTIONS else VALUE


def _computed_kinds(calls: Sequence[Call]) -> dict[Term, str]:
    return {term: kind for call in calls for term, kind in _signature(call) if kind and term in call.outputs}


def _signature(call: Call) -> Iterator[tuple[Term, str]]:
    kinds = BUILTINS.get(_name(call), call.builtin).kinds
    return ((term, kinds[min(n, len(kinds) - 1)]) for n, term in enumerate(call.arguments))


def _name(call: Call) -> str:
    return call.builtin.name.removeprefix("not ")
