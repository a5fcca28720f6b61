"""Checks a computed claim: its working holds, its operands are given, and its text reports what was worked out."""

import calendar
import math
import re
from collections.abc import Iterator
from datetime import date
from fractions import Fraction

from veche_pipeline.evidence.figures import PERCENT, Figure
from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.working import Term, Value, Working, show
from veche_pipeline.text import is_english, words
from veche_pipeline.text.written_dates import WrittenDate

_UNIT_FACTORS = {
    *map(Fraction, (2, 4, 7, 12, 24, 30, 52, 60, 360, 365, 366, 1440, 3600, 86400)),
    # Between metric units and inches, miles, feet, pounds, ounces and gallons.
    *map(Fraction, ("2.54", "1.61", "1.609", "1.60934", "1.609344", "0.621", "0.6214", "0.3048", "3.28", "3.281")),
    *map(Fraction, ("0.454", "0.4536", "0.453592", "2.205", "2.2046", "28.35", "3.785")),
    *(Fraction(10) ** power for power in range(1, 13)),
    *(Fraction(1024) ** power for power in range(1, 5)),
}
_ADVICE = "Quote it, or show in the working how it follows from what is quoted, as in 5 * 1000."
_BELOW_ZERO = re.compile(
    r"\b(?:fell|fall|drop|decreas|declin|reduc|down|less|lower|fewer|smaller|cheaper|short|under|below|behind|los[st]"
    r"|deficit|negative|minus|shr[aiu]nk|sa[nv]|cut|ow[ei]|over|exceed|earlier|before|ago|late|past|outflow|differ|gap)|\(\d",
    re.IGNORECASE,
)
_OF_A_RATE = re.compile(
    r"[%％]|per ?cent|pct|prozent|pour ?cent|por ?ci?ent|procent|процент|\brat(?:e|io)|margin", re.IGNORECASE
)
_ROUNDS_UP = re.compile(r"\b(?:need|requir|enough|at least|round(?:ed|s)? up)", re.IGNORECASE)
_ROUNDS_DOWN = re.compile(r"\b(?:full|whole|complete|fits?|afford|at most|can|round(?:ed|s)? down)\b", re.IGNORECASE)


def check_operands(working: Working, givens: Givens) -> str:
    """Why the working cannot be used, or nothing."""
    sides = [working.left] if working.has_result else [working.left, working.right]
    if working.has_result and _is_tally(working.left) and len(working.left.members) <= givens.countable:
        return ""
    for term in (term for side in sides for term in _invented(side, givens)):
        if working.has_result or not givens.has_month(term.value):
            return f"Its working uses {term.written}, which is neither in its quotes nor in the question. {_ADVICE}"
    if not any(side.value or side.members for side in sides):
        return "Its working uses no number from its quotes or the question."
    # Plain constants must not add up to a number that could not have been written, as in "+ 2 * 10".
    summed = (member for term in working.terms if term.signs[:1] == "+" for member in term.members)
    for term in (*sides, *summed):
        if term.members and not (_draws_on(term, givens) or givens.has_operand(term.value)):
            return f"Its working makes {show(term.value)} with no number from its quotes or the question. {_ADVICE}"
    return ""


def check_report(statement: str, working: Working, givens: Givens, *, short_for: str = "") -> str:
    """Why a statement misreports the working, or nothing. For a short answer, `short_for` is its claim's text."""
    said = givens.read(statement)
    amounts = working.amounts | _wholes_around(working.left.value) | givens.amounts
    days = [WrittenDate.of(day) for term in working.terms for day in term.subtotals if isinstance(day, date)]
    for written in said.dates:
        if not (givens.has_date(written) or any(map(written.may_be, days))):
            return f"It says {written.written}, which is neither in its quotes nor a result of its working."
    for figure in said.figures:
        if figure.is_certain and not givens.says(figure, amounts):
            return f"It says {figure.written}, which is neither in its quotes nor a result of its working."
    return _check_result(statement, working, givens, short_for) if working.has_result else ""


def _check_result(statement: str, working: Working, givens: Givens, short_for: str) -> str:
    """A statement with numbers or dates must have the result among them."""
    said = givens.read(statement)
    exact, stated = working.left.value, working.right.value
    unreported = f"Its working comes to {working.right.written}, and it reports something else."
    if isinstance(exact, date) or isinstance(stated, date):
        assert isinstance(exact, date)
        is_reported = not said.dates or any(map(WrittenDate.of(exact).may_be, said.dates))
        return _check_day_and_month(statement, exact, givens) if is_reported else unreported
    percents = _worth_of_a_percent(working.left) or ([] if _OF_A_RATE.search(givens.all_text) else [PERCENT])
    reports = [each for each in said.figures if givens.says(each, {exact, stated}, percents=percents)]
    rounded = _wholes_meant(working.left, f"{statement} {short_for} {givens.question}")
    rounded |= _wholes_around(exact) & {value for each in givens.read(short_for).figures for value in each.values}
    reports += [each for each in said.figures if each.is_whole and each.values & rounded]
    if not reports:
        numbers = (each for each in said.figures if each.is_certain and not _only_dates_it(each, working.amounts))
        return unreported if any(numbers) else ""
    return _check_sign(statement, reports, exact, givens.question if short_for else "")


def _wholes_around(result: Value) -> set[Fraction]:
    """4.17 boxes are 5 to buy, or 4 that are full."""
    if isinstance(result, date) or result < 1:
        return set()
    return {Fraction(math.floor(result)), Fraction(math.ceil(result))}


def _wholes_meant(term: Term, wording: str) -> set[Fraction]:
    """The whole number that may stand for a quotient, where the wording says which way it is rounded."""
    if "/" not in term.signs or isinstance(term.value, date):
        return set()
    if _ROUNDS_UP.search(wording):
        return {Fraction(math.ceil(term.value))}
    return {Fraction(math.floor(term.value))} if _ROUNDS_DOWN.search(wording) else set()


def _check_day_and_month(statement: str, result: date, givens: Givens) -> str:
    """The name of a weekday or a month that is not given must be the result's."""
    given = set(words(givens.all_text))
    for names, right in ((calendar.day_name, f"{result:%A}"), (calendar.month_name[1:], f"{result:%B}")):
        said = {name for name in names if re.search(rf"(?<=\w ){name}\b|^{name}\W*$", statement)}
        if right not in said and (wrong := sorted(name for name in said if name.lower() not in given)):
            return f"Its working comes to {result:%A}, {result.day} {result:%B %Y}, and it says {wrong[0]}."
    return ""


def _draws_on(term: Term, givens: Givens) -> bool:
    return any(givens.has_operand(each.value) for each in term.walk() if not each.members)


def _is_tally(term: Term) -> bool:
    return set(term.signs) == {"+"} and all(member.value == 1 for member in term.members)


def _invented(term: Term, givens: Givens) -> Iterator[Term]:
    if not term.members and term.value and not givens.has_operand(term.value):
        yield term
    for position, member in enumerate(term.members):
        if member.members or not _is_plain_constant(term, position, len(givens.quotes)):
            yield from _invented(member, givens)


def _is_plain_constant(parent: Term, position: int, quotes: int) -> bool:
    """A constant is plain only in its usual place. Otherwise any total could be nudged by "+ 12"."""
    value, others = parent.members[position].value, [*parent.members[:position], *parent.members[position + 1 :]]
    if parent.signs[0] == "*":
        counts = {len(other.members) for other in others} if parent.signs[position] == "/" else range(quotes + 1)
        return value in _UNIT_FACTORS or value in counts
    if value == 100:  # 100 - 15, for what a discount leaves
        return all(isinstance(other.value, Fraction) and other.value <= 100 for other in others) and len(others) == 1
    if _is_tally(parent):
        return len(parent.members) <= quotes
    # 1 + 0.19, new / old - 1, and a span that counts its first day or year too
    return value == 1 and all(_is_rate(other) or _is_time(other) for other in others)


def _is_rate(term: Term) -> bool:
    return "/" in term.signs or (isinstance(term.value, Fraction) and abs(term.value) < 1)


def _is_time(term: Term) -> bool:
    return all(isinstance(each.value, date) or _is_year(each.value) for each in term.walk() if not each.members)


def _is_year(value: Fraction) -> bool:
    return value.denominator == 1 and 1900 <= value <= 2100


def _only_dates_it(figure: Figure, operands: set[Fraction]) -> bool:
    return len(figure.written) == 4 and all(_is_year(value) and value not in operands for value in figure.values)


def _worth_of_a_percent(term: Term) -> list[Fraction]:
    """A share of 0.48 is 48% and never 0.48%, unless it was multiplied by 100. An average of rates may be either."""
    products = [each for each in term.walk() if each.signs[:1] == "*"]
    factors = [
        (sign, member.value, each) for each in products for sign, member in zip(each.signs, each.members, strict=True)
    ]
    if any(sign == "*" and value == 100 for sign, value, _ in factors):
        return [Fraction(1)]
    is_share = any(sign == "/" and value not in (100, len(each.members[0].members)) for sign, value, each in factors)
    return [PERCENT] if is_share else []


def _check_sign(statement: str, reports: list[Figure], result: Fraction, question: str) -> str:
    if result > 0 and all(figure.is_negative for figure in reports):
        return f"Its working comes to {show(result)}, and it reports a negative number."
    says_so = any(figure.is_negative for figure in reports) or _BELOW_ZERO.search(f"{statement} {question}")
    if result < 0 and not says_so and is_english(statement):
        return f"Its working comes to {show(result)}, and it does not say that this is negative or a fall."
    return ""
