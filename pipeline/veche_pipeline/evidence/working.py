"""A model's working, such as "240 + 310 = 550". It is parsed and redone in exact arithmetic, and never executed."""

import calendar
import operator
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from itertools import pairwise

LONGEST_WORKING = 2000
MOST_NESTING = 20

Value = Fraction | date

_SPELLINGS = str.maketrans(
    {"×": "*", "÷": "/", "−": "-", "–": "-", "≤": "<=", "≥": ">=", "≈": "="} | dict.fromkeys("$€£", "")
)
# A label in front, a currency's name and a full stop, as in "Total: 84 euros + 131 euros = 215 euros."
_DECORATION = re.compile(r"^\s*[a-z]+\s*[=:]|(?<=\d) ?(?:euros?|dollars?|pounds?|eur|usd|gbp)\b|\.\s*$", re.IGNORECASE)
_TOKEN = re.compile(
    r"\d{4}-\d\d-\d\d(?!\d)|(?:[1-9]\d{0,2}(?:,\d{3}){1,9}(?!\d)|\d{1,40})(?:\.\d{1,20})?|[<>=]=?|[a-z]+|\S", re.ASCII
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DAYS, _MONTHS = {"day": 1, "week": 7}, {"month": 1, "year": 12}
_FORM = "Write one comparison (= < <= > >=) of sums with + - * / ( ) over decimals and ISO dates, with no words."


class BadWorking(Exception):
    """The message says what is wrong, to the model that wrote the working."""


@dataclass(frozen=True)
class Term:
    """A number or a date, or else a sum or a product of `members`."""

    value: Value
    written: str = ""
    members: tuple["Term", ...] = ()
    signs: str = ""  # The operator before each member: + or - in a sum, * or / in a product.
    subtotals: tuple[Value, ...] = ()  # After each member.
    unit: str = ""  # Of a number that is added to a date.

    def walk(self) -> Iterator["Term"]:
        yield self
        for member in self.members:
            yield from member.walk()

    @property
    def operands(self) -> set[Value]:
        return {each.value for each in self.walk() if not each.members}


@dataclass(frozen=True)
class Working:
    left: Term
    relation: str
    right: Term

    @property
    def has_result(self) -> bool:
        """Whether it works a value out. Otherwise it only compares."""
        return self.relation == "=" and bool(self.left.members) and not self.right.members

    @property
    def terms(self) -> list[Term]:
        return [*self.left.walk(), *self.right.walk()]

    @property
    def operands(self) -> set[Value]:
        """The numbers and dates that are written in it, on either side."""
        return self.left.operands | self.right.operands

    @property
    def amounts(self) -> set[Fraction]:
        """Each number that it starts from or arrives at. Of a comparison, also by how much the sides differ."""
        values = [value for term in self.terms for value in (term.value, *term.subtotals)]
        if self.relation != "=":
            values.append(_add(self.left.value, -1, self.right))
        return {value for value in values if isinstance(value, Fraction)}


def redo(text: str) -> Working:
    """Raises BadWorking unless the text is a working, and holds."""
    if len(text) > LONGEST_WORKING:
        raise BadWorking(f"Its working is longer than {LONGEST_WORKING:,} characters.")
    steps = [tokens for step in re.split(r"[;\n]", text.translate(_SPELLINGS)) if (tokens := _tokens(step))] or [[]]
    # Each step's sum takes the place of its result in a later step, so that the last is the whole calculation.
    unused: list[tuple[str, list[str]]] = []
    for tokens in steps:
        for result, sum_ in unused.copy():
            if result in tokens[:-1]:
                at = tokens.index(result)
                tokens[at : at + 1] = ["(", *sum_, ")"]
                unused.remove((result, sum_))
        working = _chain(deque([*tokens, ""]))
        unused.append((tokens[-1], tokens[: tokens.index("=")]) if tokens[-2] == "=" else ("", []))
    if unused[1:]:
        raise BadWorking(f"Its working has a step that no later step uses. {_FORM}")
    return working


def _tokens(step: str) -> list[str]:
    return [{"x": "*", "==": "="}.get(token, token) for token in _TOKEN.findall(_DECORATION.sub("", step))]


def _chain(tokens: deque[str]) -> Working:
    """Of "84 + 131 = 215 > 200", every link must hold, and the working is what its two ends say."""
    sides, relations = [_sum(tokens, 0)], list[str]()
    while tokens[0] or not relations:
        relations.append(tokens.popleft())
        if relations[-1] not in ("=", *_ORDERS) or set(relations[:-1]) - {"="}:
            raise _unreadable(relations[-1])
        sides.append(_sum(tokens, 0))
    for (left, right), relation in zip(pairwise(sides), relations, strict=True):
        _link(left, relation, right)
    return _link(sides[0], relations[-1], sides[-1])


def _link(left: Term, relation: str, right: Term) -> Working:
    if relation == "=" and right.members and not left.members:
        left, right = right, left
    working = Working(left, relation, right)
    if not _holds(working):
        sides = f"{show(left.value)} on one side and {show(right.value)} on the other"
        raise BadWorking(f"Its working does not hold: it has {sides}.")
    return working


def is_year(value: Value) -> bool:
    return isinstance(value, Fraction) and value.denominator == 1 and 1900 <= value <= 2100


def show(value: Value) -> str:
    if isinstance(value, date):
        return value.isoformat()
    whole, rest = divmod(round(abs(value) * 10**6), 10**6)
    return f"{'-' * (value < 0)}{whole}.{rest:06}".rstrip("0").rstrip(".")


def _holds(working: Working) -> bool:
    left, right = working.left.value, working.right.value
    if isinstance(left, date) != isinstance(right, date):
        raise BadWorking("Its working compares a date with a number.")
    if working.relation != "=":
        return bool(_ORDERS[working.relation](left, right))
    if working.has_result and isinstance(left, Fraction) and isinstance(right, Fraction):
        digits, percent, _ = working.right.written.partition("%")
        return 2 * abs(left - right) <= Fraction(1, 10 ** (len(digits.partition(".")[2]) + 2 * len(percent)))
    return left == right


def _sum(tokens: deque[str], depth: int) -> Term:
    members, signs = [_product(tokens, depth)], "+"
    totals = [members[0].value]
    while tokens[0] in ("+", "-"):
        signs += tokens.popleft()
        members.append(_product(tokens, depth))
        totals.append(_add(totals[-1], 1 if signs[-1] == "+" else -1, members[-1]))
    return Term(totals[-1], "", tuple(members), signs, tuple(totals)) if members[1:] else members[0]


def _product(tokens: deque[str], depth: int) -> Term:
    members, signs = [_factor(tokens, depth)], "*"
    totals = [members[0].value]
    while tokens[0] in ("*", "/"):
        signs += tokens.popleft()
        members.append(_factor(tokens, depth))
        left, right = _number(totals[-1]), _number(members[-1].value)
        if signs[-1] == "/" and not right:
            raise BadWorking("Its working divides by zero.")
        totals.append(left * right if signs[-1] == "*" else left / right)
    return Term(totals[-1], "", tuple(members), signs, tuple(totals)) if members[1:] else members[0]


def _factor(tokens: deque[str], depth: int) -> Term:
    if depth > MOST_NESTING:
        raise BadWorking(f"Its working is nested more than {MOST_NESTING} deep.")
    token = tokens.popleft()
    if token == "(":
        inner = _sum(tokens, depth + 1)
        if (closing := tokens.popleft()) != ")":
            raise _unreadable(closing)
        return inner
    if token == "-":
        inner = _factor(tokens, depth + 1)
        negated = -_number(inner.value)
        return Term(negated, members=(inner,), signs="-") if inner.members else Term(negated, f"-{inner.written}")
    if not (token.isascii() and token[:1].isdigit()):
        raise _unreadable(token)
    try:
        value = date.fromisoformat(token) if "-" in token else Fraction(token.replace(",", ""))
    except ValueError:
        raise BadWorking(f"There is no date {token}.") from None
    if tokens[0] == "%":
        tokens.popleft()
        return Term(_number(value) / 100, f"{token}%")
    unit = tokens.popleft().removesuffix("s") if tokens[0].removesuffix("s") in _DAYS | _MONTHS else ""
    return Term(value, token, unit=unit)


def _add(left: Value, sign: int, term: Term) -> Value:
    right = term.value
    if isinstance(left, Fraction):
        return left + sign * _number(right)
    if isinstance(right, date):
        if sign > 0:
            raise BadWorking("Its working adds two dates.")
        return Fraction((left - right).days)
    if right.denominator != 1:
        raise BadWorking("Its working adds a fraction to a date.")
    try:
        if term.unit not in _MONTHS:
            return left + timedelta(days=sign * int(right) * _DAYS.get(term.unit, 1))
        year, month = divmod(12 * left.year + left.month - 1 + sign * int(right) * _MONTHS[term.unit], 12)
        return date(year, month + 1, min(left.day, calendar.monthrange(year, month + 1)[1]))
    except (OverflowError, ValueError):
        raise BadWorking("Its working leaves the calendar.") from None


def _number(value: Value) -> Fraction:
    if isinstance(value, date):
        raise BadWorking("In a working, a date can only have a number added or taken away, or another date taken away.")
    return value


def _unreadable(token: str) -> BadWorking:
    return BadWorking(f"Its working cannot be read at {repr(token[:20]) if token else 'its end'}. {_FORM}")
