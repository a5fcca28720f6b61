"""Checks that a working starts from what was given: its quotes, the question, and plain constants."""

from collections.abc import Iterator
from datetime import date
from fractions import Fraction

from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.working import Term, Working, is_year, show

_UNIT_FACTORS = {
    *map(Fraction, (2, 4, 7, 12, 24, 30, 52, 60, 360, 365, 366, 1440, 3600, 86400)),
    # Between metric units and inches, miles, feet, pounds, ounces and gallons.
    *map(Fraction, ("2.54", "1.61", "1.609", "1.60934", "1.609344", "0.621", "0.6214", "0.3048", "3.28", "3.281")),
    *map(Fraction, ("0.454", "0.4536", "0.453592", "2.205", "2.2046", "28.35", "3.785")),
    *(Fraction(10) ** power for power in range(1, 13)),
    *(Fraction(1024) ** power for power in range(1, 5)),
}
_ADVICE = "Quote it, or show in the working how it follows from what is quoted, as in 5 * 1000."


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
    if any(_adds_a_percentage(term, givens) for term in working.terms):
        return "Its working treats a percentage as an amount. Multiply by it, as in 80 * 15%."
    if not working.has_result and _compares_with_itself(working, givens):
        return "Its working has the same numbers on both sides, so it shows nothing."
    return ""


def _compares_with_itself(working: Working, givens: Givens) -> bool:
    """As in 84 + 131 > 131, which would lend a calculation's authority to any claim."""
    fewer, more = sorted((working.left.operands, working.right.operands), key=len)
    return fewer <= more and any(givens.times_given(value) == 1 for value in fewer)


def _adds_a_percentage(term: Term, givens: Givens) -> bool:
    """As in 80 - 15, for 15% off 80 euros."""
    added = [each.value for each in term.members if term.signs[0] == "+" and not each.members]
    rates = [value for value in added if givens.is_only_a_percentage(value)]
    return bool(rates) and any(givens.units_of(value) for value in added if value not in (1, 100))


def _draws_on(term: Term, givens: Givens) -> bool:
    return any(map(givens.has_operand, term.operands))


def _is_tally(term: Term) -> bool:
    return set(term.signs) == {"+"} and all(member.value == 1 for member in term.members)


def _invented(term: Term, givens: Givens) -> Iterator[Term]:
    if not term.members and term.value and not givens.has_operand(term.value):
        yield term
    for position, member in enumerate(term.members):
        if not member.members and givens.is_only_todays(member.value) and not _counts_years(term):
            yield member
        elif member.members or not _is_plain_constant(term, position, len(givens.quotes)):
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


def _counts_years(term: Term) -> bool:
    """An age is one year less another, and a year plus or minus a span is a year."""
    return term.signs[0] == "+" and sum(is_year(each.value) for each in (term, *term.members)) > 1


def _is_rate(term: Term) -> bool:
    return "/" in term.signs or (isinstance(term.value, Fraction) and abs(term.value) < 1)


def _is_time(term: Term) -> bool:
    return all(isinstance(value, date) or is_year(value) for value in term.operands)
