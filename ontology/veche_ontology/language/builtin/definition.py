"""What a built-in is, and the shapes that most of them take."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, Overflow
from typing import Any, TypeAlias

from veche_ontology.language.limits import MAX_ATOMS, MAX_TEXT, LimitReached, Meter
from veche_ontology.language.values import MAX_EXPONENT, Literal, Number, Term, Unknown, kind_in_words, written

Rows: TypeAlias = Iterable[tuple[Term, ...]]

ALL, NONE, FIRST, REST = slice(None), slice(0), slice(1), slice(1, None)
MANY = MAX_ATOMS
_STEPS_PER_CALL = 30
_CHARACTERS_PER_STEP = 16


class Undefined(Exception):
    """A built-in or an aggregate has no result for its values. The message says why, and quotes none of them."""

    @classmethod
    def for_kinds(cls, terms: Iterable[Term]) -> "Undefined":
        return cls(f"it is not defined for {' and '.join(dict.fromkeys(map(kind_in_words, terms)))}")


@dataclass(frozen=True, eq=False)
class Builtin:
    name: str
    solve: Callable[..., Rows]
    """From the inputs to each row of outputs. Raises TypeError, ValueError or ArithmeticError where undefined."""
    fewest: int
    most: int
    inputs: slice
    outputs: slice
    inverse: "Builtin | None" = None
    """The same relation, computed from the first argument."""
    reads_unknowns: bool = False
    effort: Callable[..., int] | None = None
    """From the inputs to the steps that a slow built-in is charged before it runs."""
    kinds: tuple[str, ...] = ("",)
    """The datatype of each argument, or "" for any. The last one repeats."""
    form: str = ""
    """How a call is written, such as "{} > {}". Empty for the name with the arguments in brackets."""

    def applied_to(self, arguments: Sequence[Term]) -> str:
        if self.form:
            return self.form.format(*map(written, arguments))
        return f"{self.name}({', '.join(map(written, arguments))})"

    def rows(self, meter: Meter, *inputs: Term) -> list[tuple[Term, ...]]:
        """Raises Undefined. Nothing is computed from an Unknown, and that is no error."""
        if not self.reads_unknowns and Unknown in map(type, inputs):
            return []
        try:
            if self.effort:
                meter.spend(self.effort(*inputs))
            rows = list(self.solve(*inputs))
        except Overflow:
            raise LimitReached(f"{self.name} passed the limit of 1e{MAX_EXPONENT} on the size of a number") from None
        except (TypeError, ValueError, ArithmeticError) as error:
            meter.spend(_STEPS_PER_CALL)
            if Unknown in map(type, inputs):
                return []
            raise _undefined(error, inputs) from None
        size = 0
        for row in (inputs, *rows):
            for term in row:
                if type(term) is Literal and term.kind == "string":
                    size += len(term.value)
        meter.spend(_STEPS_PER_CALL + len(rows) + size // _CHARACTERS_PER_STEP)
        return rows


def _undefined(error: Exception, inputs: Sequence[Term]) -> Undefined:
    if isinstance(error, TypeError):
        return Undefined.for_kinds(inputs)
    if isinstance(error, ZeroDivisionError):
        return Undefined("it divides by zero")
    return Undefined("it has no result for these values")


def check(name: str, holds: Callable[..., object], arguments: int = 2, *, most: int = 0) -> Builtin:
    return Builtin(name, lambda *terms: [()] if holds(*terms) else [], arguments, most or arguments, ALL, NONE)


def function(
    name: str, compute: Callable[..., Term], inputs: int, *, most: int = 0, inverse: Callable[..., Rows] | None = None
) -> Builtin:
    """The first argument is the result. `inputs` and `most` count the others."""
    fewest, most = inputs + 1, (most or inputs) + 1
    backwards = Builtin(name, inverse, fewest, most, FIRST, REST) if inverse else None
    return Builtin(name, lambda *terms: [(compute(*terms),)], fewest, most, REST, FIRST, backwards)


def typed(kinds: tuple[str, ...], *builtins: Builtin) -> list[Builtin]:
    return [replace(builtin, kinds=kinds) for builtin in builtins]


def negation(builtin: Builtin) -> Builtin:
    def fails(*terms: Term) -> bool:
        return terms[builtin.outputs] not in builtin.solve(*terms[builtin.inputs])

    negated, effort = check(f"not {builtin.name}", fails, builtin.fewest, most=builtin.most), builtin.effort
    negated = replace(negated, kinds=builtin.kinds, form=builtin.form and f"not {builtin.form}")
    return replace(negated, effort=lambda *terms: effort(*terms[builtin.inputs])) if effort else negated


def as_number(term: Term) -> Number:
    if not isinstance(term, (int, Decimal)):
        raise TypeError(term)
    return term


def as_text(term: Term) -> str:
    if not isinstance(term, Literal) or not isinstance(term.value, str):
        raise TypeError(term)
    return term.value


def as_kind(term: Term, *kinds: str) -> Any:
    if not isinstance(term, Literal) or term.kind not in kinds:
        raise TypeError(term)
    return term.value


def allow_text(length: int) -> None:
    if length > MAX_TEXT:
        raise LimitReached(f"a built-in passed the limit of {MAX_TEXT:,} characters on the length of a text")
