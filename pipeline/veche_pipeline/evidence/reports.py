"""Checks that a computed claim's words report what its working came to."""

import calendar
import math
import re
from datetime import date
from fractions import Fraction
from functools import partial

from veche_pipeline.evidence.figures import PERCENT, Figure
from veche_pipeline.evidence.givens import Givens, Mentions
from veche_pipeline.evidence.misstatements import check_misstatements
from veche_pipeline.evidence.working import Term, Value, Working, is_year, show
from veche_pipeline.text import is_english, words
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.written_dates import WrittenDate

_BELOW_ZERO = re.compile(
    r"\b(?:fell|fall|drop|decreas|declin|reduc|down|less|lower|fewer|smaller|cheaper|short|under|below|behind|los[st]"
    r"|deficit|negative|minus|shr[aiu]nk|sa[nv]|cut|ow[ei]|over|exceed|above|beyond|earlier|before|ago|late|past"
    r"|outflow|differ|gap)|\(\d",
    re.IGNORECASE,
)
_OF_A_RATE = re.compile(
    r"[%％]|per ?cent|pct|prozent|pour ?cent|por ?ci?ent|procent|процент|\brat(?:e|io)|margin", re.IGNORECASE
)
_ROUNDS_UP = re.compile(r"\b(?:need|requir|enough|at least|round(?:ed|s)? up)", re.IGNORECASE)
_ROUNDS_DOWN = re.compile(r"\b(?:full|whole|complete|fits?|afford|at most|can|round(?:ed|s)? down)\b", re.IGNORECASE)
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|approx|nearly|almost|round|etwa|rund|environ)|[~≈约]", re.IGNORECASE)
_NOTHING = re.compile(r"\b(?:nothing|none|nil|free|nichts|rien|nada|niente|gratis|kostenlos)\b|免费", re.IGNORECASE)
_VAGUE_AMOUNT = re.compile(r"\b(?:tens|dozens?|(?:hundred|thousand|[mb]illion)s?)\b", re.IGNORECASE)
_ASKS_FOR_AN_AMOUNT = re.compile(
    r"\b(?:how (?:much|many|long|old|far)|wie ?viele?|combien|cu[aá]nt[oa]s?|quant[oaie]s?|hoeveel|сколько)\b|多少"
    r"|\bwhat\b[^.?!]{0,80}\b(?:cost|total|sum|average|price|percentage)\b",
    re.IGNORECASE,
)
# Each of these ends where the number begins. "Not more than 5" and "has not used 17 days" deny neither.
_DENYING = re.compile(
    r"(?:\b(?:not|never|nicht|pas|niet)|n['’]t|不是)"
    r"(?: (?:be|cost|come|add|amount|total|equal|make|take|last|pay|owe|get|have|need|due|exactly|up|to|on|by)){0,3}"
    r" ?[$€£]?$",
    re.IGNORECASE,
)
_DAY_OF_A_MONTH = re.compile(r"\bthe (\d\d?)(?:st|nd|rd|th)\b(?! [a-z]*(?:day|week|month|year))", re.IGNORECASE)
_BOUNDING = re.compile(r"\b(?:more|less|fewer) than [$€£]?$", re.IGNORECASE)


def check_report(statement: str, working: Working, givens: Givens, *, short_for: str = "") -> str:
    """Why a statement misreports the working, or nothing. For a short answer, `short_for` is its claim's text."""
    said = givens.read(statement)
    amounts = working.amounts | _wholes_around(working.left.value) | givens.amounts | _margins(said, working, givens)
    days = [WrittenDate.of(day) for term in working.terms for day in term.subtotals if isinstance(day, date)]
    amounts |= {Fraction(day) for day in _DAY_OF_A_MONTH.findall(statement) if _is_the_day(int(day), working)}
    for written in said.dates:
        if not (givens.has_date(written) or any(map(written.may_be, days))):
            return f"It says {written.written}, which is neither in its quotes nor a result of its working."
    for figure in said.figures:
        if figure.is_certain and not givens.says(figure, amounts):
            return f"It says {figure.written}, which is neither in its quotes nor a result of its working."
    unreported = _check_result(statement, working, givens, short_for) if working.has_result else ""
    return unreported or check_misstatements(statement, working, givens)


def _is_the_day(day: int, working: Working) -> bool:
    return isinstance(working.left.value, date) and working.left.value.day == day


def _margins(said: Mentions, working: Working, givens: Givens) -> set[Fraction]:
    """How far the result is from an operand or from a given number beside it: "68 euros, a saving of 12"."""
    result = working.left.value
    if not working.has_result or isinstance(result, date):
        return set()
    named = {value for figure in said.figures for value in figure.values} | working.left.operands
    return {abs(result - value) for value in givens.amounts if value in named}


def _check_result(statement: str, working: Working, givens: Givens, short_for: str) -> str:
    """A statement that gives an amount or a date, or was asked for one, must have the result among them."""
    said = givens.read(statement)
    exact = working.left.value
    unreported = f"Its working comes to {working.right.written}, and it reports something else."
    if isinstance(exact, date):
        days = [each.written for each in said.dates if WrittenDate.of(exact).may_be(each)]
        if said.dates and all(_is_denied(day, statement, givens) for day in days):
            return unreported
        return _check_day_and_month(statement, exact, givens)
    rounded = _wholes_meant(working.left, f"{statement} {short_for} {givens.question}")
    rounded |= _wholes_around(exact) & {value for each in givens.read(short_for).figures for value in each.values}
    is_rough = bool(_ROUGHLY.search(f"{statement} {short_for}"))
    reports = [
        each
        for each in said.figures
        if (each.is_whole and each.values & rounded) or _gives_result(each, working, givens, is_rough=is_rough)
    ]
    if not reports:
        is_owed = not short_for and _ASKS_FOR_AN_AMOUNT.search(givens.question) and exact > 0
        return unreported if is_owed or _gives_an_amount(statement, said, working, exact) else ""
    if all(_is_denied(each.written, statement, givens) or _is_a_bound(each, statement, exact) for each in reports):
        return unreported
    return _check_sign(statement, reports, exact, givens.question if short_for else "")


def _gives_result(figure: Figure, working: Working, givens: Givens, *, is_rough: bool) -> bool:
    """The working may round coarsely, as in 19 / 8 = 2. The text may follow it only where a reader can tell."""
    exact, stated = working.left.value, working.right.value
    assert isinstance(exact, Fraction)
    assert isinstance(stated, Fraction)
    percents = _worth_of_a_percent(working.left) or ([] if _OF_A_RATE.search(givens.all_text) else [PERCENT])
    says = partial(givens.says, figure, percents=percents)
    if says({exact}):
        return True
    return says({stated}) and (is_rough or (not figure.is_whole and says({exact}, most_rounding=Fraction(1))))


def _gives_an_amount(statement: str, said: Mentions, working: Working, result: Fraction) -> bool:
    """In digits, or in words such as "one euro", "thousands" and "nothing"."""
    numbers = (each for each in said.figures if each.is_certain or each.unit)
    if any(not _only_dates_it(each, working.amounts) for each in numbers) or _VAGUE_AMOUNT.search(statement):
        return True
    return result > 0 and bool(_NOTHING.search(statement))


def _is_denied(written: str, statement: str, givens: Givens) -> bool:
    """Unless the question is put that way, as in "How much was not paid?"."""
    return _always_after(_DENYING, written, statement) and not has_denial(givens.question)


def _is_a_bound(figure: Figure, statement: str, result: Fraction) -> bool:
    """A result of 107.5 is "more than 107" and "no more than 107.5", but it is not "more than 107.5"."""
    return result in figure.values and _always_after(_BOUNDING, figure.written, statement) and not has_denial(statement)


def _always_after(lead: re.Pattern[str], written: str, statement: str) -> bool:
    leads = statement.split(written)[:-1]
    return bool(leads) and all(lead.search(each[-80:]) for each in leads)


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
    days = _DAY_OF_A_MONTH.findall(statement)
    if days and not re.search(rf"(?<!\d)0?{result.day}(?!\d)", statement):
        return f"Its working comes to {result.day} {result:%B %Y}, and it says day {days[0]} of the month."
    return ""


def _only_dates_it(figure: Figure, operands: set[Fraction]) -> bool:
    return len(figure.written) == 4 and all(is_year(value) and value not in operands for value in figure.values)


def _worth_of_a_percent(term: Term) -> list[Fraction]:
    """A share of 0.48 is 48% and never 0.48%, unless it was multiplied by 100. An average of rates may be either."""
    products = [each for each in term.walk() if each.signs[:1] == "*"]
    factors = [(sign, member, each) for each in products for sign, member in zip(each.signs, each.members, strict=True)]
    if any(sign == "*" and member.written == "100" and each.signs.count("*") > 1 for sign, member, each in factors):
        return [Fraction(1)]
    is_share = any(
        sign == "/" and member.value not in (100, len(each.members[0].members)) for sign, member, each in factors
    )
    return [PERCENT] if is_share else []


def _check_sign(statement: str, reports: list[Figure], result: Fraction, question: str) -> str:
    if result > 0 and all(figure.is_negative for figure in reports):
        return f"Its working comes to {show(result)}, and it reports a negative number."
    says_so = any(figure.is_negative for figure in reports) or _BELOW_ZERO.search(f"{statement} {question}")
    if result < 0 and not says_so and is_english(statement):
        return f"Its working comes to {show(result)}, and it does not say that this is negative or a fall."
    return ""
