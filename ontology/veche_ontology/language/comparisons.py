"""Reads one comparison, with the formulas and aggregates on its two sides, into calls."""

import re
from collections.abc import Callable

from veche_ontology.language.builtin.definition import negation
from veche_ontology.language.builtin.formulas import COMPARISONS, PRECEDENCE, Operation, formula
from veche_ontology.language.datatypes import DATATYPES, spelt_quantity
from veche_ontology.language.limits import MAX_ATOMS, MAX_NESTING
from veche_ontology.language.rules import Aggregate, Body, Call
from veche_ontology.language.tally import FUNCTIONS, NEED_A_MEMBER
from veche_ontology.language.terms import TermReader
from veche_ontology.language.tokens import DATE, Cursor, described
from veche_ontology.language.values import NUMBER, Literal, Term, written

_IS_DATE = re.compile(DATE).match
_IS_NUMBER = re.compile(NUMBER).fullmatch


def is_operator(token: str) -> bool:
    return token in COMPARISONS or token in PRECEDENCE


def starts_comparison(cursor: Cursor) -> bool:
    first, second = cursor.tokens[cursor.next : cursor.next + 2]
    if second == "(":
        return first in ("(", "-", "+") or _starts_aggregate(cursor)
    return is_operator(second) or (cursor.compares and (second == "^^" or first[:1] in ("?", "(", "-", "+")))


def _starts_aggregate(cursor: Cursor) -> bool:
    """A property may be called `count` too, but no operator follows its atom."""
    tokens, start = cursor.tokens, cursor.next
    if tokens[start].lower() not in FUNCTIONS or tokens[start + 1] != "(":
        return False
    end = cursor.closing(start + 1)
    return ":" in tokens[start:end] or is_operator(tokens[end + 1])


class ComparisonReader:
    """Raises ValueError."""

    def __init__(self, reader: TermReader, conjunction: Callable[[], Body]) -> None:
        self._reader = reader
        self._conjunction = conjunction
        self._calls: list[Call] = []
        self._operands = 0

    def comparison(self, *, negated: bool) -> list[Call]:
        """The last call compares, and those before it compute what it compares."""
        reader = self._reader
        left, sign = self._formula(), reader.take()
        if sign not in COMPARISONS:
            raise ValueError(f"expected one of = != < <= > >=, but found {described(sign)}")
        right = self._formula()
        if reader.peek() in COMPARISONS:
            reader.take()
            raise ValueError("a comparison has two sides: write 1 < ?x ^ ?x < 5 for a range")
        if isinstance(left, Operation) or isinstance(right, Operation):
            left, right = _quantity(left), _quantity(right)
        if negated and (names := [call.builtin.name for call in self._calls if call.builtin.name in NEED_A_MEMBER]):
            raise ValueError(
                f"`not` cannot stand before {names[0]}, which has no value when nothing matches: "
                "write the opposite comparison, and test for nothing with count"
            )
        if COMPARISONS[sign].name == "swrlb:equal" and not negated and self._assigned(left, right):
            return self._calls
        builtin, terms = COMPARISONS[sign], (self._term(left), self._term(right))
        return [*self._calls, Call(negation(builtin) if negated else builtin, terms)]

    def _assigned(self, left: Operation | Term, right: Operation | Term) -> bool:
        """Makes one side of `=` the result of the other's call, so that a proof shows `119 = 100 * 1.19`."""
        for result, computed in ((left, right), (right, left)):
            if isinstance(computed, Operation):
                self._compute(self._term(result), computed)
                return True
            if not isinstance(result, Operation) and self._calls and self._calls[-1].arguments == (computed,):
                self._calls[-1] = self._calls[-1]._replace(arguments=(result,))
                return True
        return False

    def _formula(self, depth: int = 0, tighter_than: int = 0) -> Operation | Term:
        left = self._operand(depth)
        while PRECEDENCE.get(self._reader.peek(), 0) > tighter_than:
            sign = self._reader.take()
            left = Operation(sign, _quantity(left), _quantity(self._formula(depth, PRECEDENCE[sign])))
        return left

    def _operand(self, depth: int) -> Operation | Term:
        reader, token = self._reader, self._reader.peek()
        self._operands += 1
        if depth > MAX_NESTING or self._operands > MAX_ATOMS:
            raise ValueError(f"a comparison may have at most {MAX_ATOMS} operands, in brackets {MAX_NESTING} deep")
        if token == "(":
            reader.take()
            inner = self._formula(depth + 1)
            reader.expect(")", "an operator or )")
            return inner
        if token in ("-", "+"):
            reader.take()
            if _IS_NUMBER(reader.peek()):
                return DATATYPES["decimal"].read(token + reader.take())
            return Operation(token, 0, _quantity(self._operand(depth + 1)))
        if token.lower() in FUNCTIONS and reader.tokens[reader.next + 1] == "(":
            return self._aggregate(depth)
        if is_operator(token) or token in ("", "->", "^", ")"):
            raise ValueError(f"expected a value or a variable, but found {described(reader.take())}")
        term = reader.term()
        if _IS_DATE(token):
            raise ValueError(f'write the date between quotes: "{token[:80]}"')
        if _IS_NUMBER(token) and reader.peek() == "," and _IS_NUMBER(reader.tokens[reader.next + 1]):
            raise ValueError("write a number like 1200.5, without a comma; between two comparisons write ^")
        if reader.peek() == "(":
            raise ValueError(f"{token[:80]} cannot stand in a formula, which takes + - * / and {', '.join(FUNCTIONS)}")
        return term

    def _aggregate(self, depth: int) -> Term:
        reader = self._reader
        name = reader.take().lower()
        if reader.tokens[reader.next : reader.closing(reader.next)].count(":") > 1:
            raise ValueError("an aggregate cannot stand inside another: conclude the inner one in a rule of its own")
        reader.take()
        inside = ComparisonReader(reader, self._conjunction)
        target = inside._term(inside._formula(depth + 1))
        reader.expect(":", f"a colon and then the atoms to match, as in {name}(?a : amount(?x, ?a))")
        body = self._conjunction().joined(Body(calls=tuple(inside._calls)))
        reader.expect(")", f"^ and another atom, or the ) that closes {name}")
        self._calls.append(Call(Aggregate(name, target, body), (result := reader.intermediate(),)))
        return result

    def _term(self, part: Operation | Term) -> Term:
        if not isinstance(part, Operation):
            return part
        self._compute(result := self._reader.intermediate(), part)
        return result

    def _compute(self, result: Term, operation: Operation) -> None:
        builtin, operands = formula(operation)
        self._calls.append(Call(builtin, (result, *operands)))


def _quantity(part: Operation | Term) -> Operation | Term:
    """Formulas never take or give text, so a quoted value beside one is what it spells."""
    if not (isinstance(part, Literal) and part.kind == "string"):
        return part
    if (quantity := spelt_quantity(part.value)) is None:
        raise ValueError(f"{written(part)[:80]} is text, but a formula needs a number, a date or a duration")
    return quantity
