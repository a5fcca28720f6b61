"""Finds a statement that has a working's numbers right, and says something of them that the working does not."""

import re
from datetime import date
from fractions import Fraction

from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.units import are_alike
from veche_pipeline.evidence.working import Term, Working, show
from veche_pipeline.text import words
from veche_pipeline.text.denials import has_denial

_NUMBER = r"[$€£]?\d+(?:[.,]\d+)*"
_TOTAL = r"\b(?:(?:al)?together|combined|total|sum)\b"
_AS_THE_TOTAL = re.compile(
    rf"{_TOTAL},?(?: (?:they|it|cost|price|amount))* (?:is|was|are|were|costs?|comes? to|came to) ({_NUMBER})",
    re.IGNORECASE,
)
_ASKS_FOR_A_TOTAL = re.compile(rf"\b(?:what|how)\b.*{_TOTAL}", re.IGNORECASE)
_FEW_WORDS = r"(?: (?!(?:and|but|or|so|while|whereas|if|unless|that|only|by)\b)[a-z]+){0,3}"
_COMPARING = re.compile(
    rf"(?P<first>{_NUMBER}){_FEW_WORDS}(?:, which)?(?: (?:is|are|was|were)(?: well| still)? "
    r"(?:(?P<less>(?:less|fewer|lower) than|within|under|below)|(?:more|greater|higher) than|over|above)| exceeds?)"
    rf"{_FEW_WORDS} (?P<second>{_NUMBER})",
    re.IGNORECASE,
)
_FROM_A_LIMIT = re.compile(
    rf"(?P<margin>{_NUMBER})(?: [a-z]+)? (?:(?P<less>under|below|less than)|over|above|more than) (?:[\w$€£]+ ){{0,3}}"
    r"(?P<limit>budget|limit|cap|allowance|quota|target|threshold|maximum|minimum)\b",
    re.IGNORECASE,
)
_RISE = re.compile(r"\b(?:rose|rises?|risen|grew|grown|growth|increased?|up)\b|^\+\d", re.IGNORECASE)
_FALL = re.compile(r"\b(?:fell|fall(?:en|s)?|drop(?:ped)?|decreased?|declined?|down)\b", re.IGNORECASE)


def check_misstatements(statement: str, working: Working, givens: Givens) -> str:
    return (
        _check_unit(statement, working, givens)
        or _check_total(statement, working, givens)
        or _check_order(statement, working, givens)
        or _check_margin(statement, working, givens)
    )


def are_opposed(short_answer: str, text: str) -> bool:
    """Whether one speaks only of a rise, and the other only of a fall."""
    ways = {(bool(_RISE.search(each)), bool(_FALL.search(each))) for each in (short_answer, text)}
    return ways == {(True, False), (False, True)} and not has_denial(f"{short_answer} {text}")


def _check_unit(statement: str, working: Working, givens: Givens) -> str:
    """A sum of days is days. Only a product can change the unit."""
    result = working.left.value
    if not working.has_result or isinstance(result, date) or not result:
        return ""
    units = _units_of_a_sum(working.left, givens)
    said = [each for each in givens.read(statement).figures if abs(result) in each.values and not each.parts]
    for figure in said:
        is_other = figure.unit not in units | givens.units_of(abs(result))
        if is_other and any(are_alike(figure.unit, unit) for unit in units):
            return f"It gives {figure.written} in another unit than the numbers that its working starts from."
    return ""


def _units_of_a_sum(term: Term, givens: Givens) -> set[str]:
    if any(each.signs[:1] == "*" for each in term.walk()):
        return set()
    return set.intersection(*({"day"} if isinstance(each, date) else givens.units_of(each) for each in term.operands))


def _check_total(statement: str, working: Working, givens: Givens) -> str:
    """A part may not be called the total, unless a source calls something so or the real total follows."""
    left = working.left
    is_a_sum = set(left.signs) == {"+"}
    # Beside a comparison of two given numbers, either may be the total, unless the question asks for one.
    is_asked = not working.has_result and _ASKS_FOR_A_TOTAL.search(givens.question[-300:])
    if not (is_a_sum or is_asked) or re.search(_TOTAL, " ".join(givens.quotes), re.IGNORECASE):
        return ""
    parts = left.operands if working.has_result else working.operands
    for called in _AS_THE_TOTAL.finditer(statement):
        is_mended = is_a_sum and left.value in _values(statement[called.start(1) :], givens)
        if _values(called[1], givens) & parts and not is_mended:
            return f"It gives {called[1]} as the total, which its working does not come to."
    return ""


def _check_order(statement: str, working: Working, givens: Givens) -> str:
    """As in "550 euros is within the budget of 500", where the first number is a side of the working."""
    side = working.left.value
    if isinstance(side, date) or has_denial(statement):
        return ""
    limits = givens.amounts if working.has_result else {working.right.value}
    for said in _COMPARING.finditer(statement):
        if side not in _values(said["first"], givens):
            continue
        for limit in _values(said["second"], givens) & limits:
            is_comparable = not working.has_result or _is_a_total_like(working.left, limit, givens)
            if is_comparable and (side > limit if said["less"] else side < limit):
                return f"It compares {show(side)} with {show(limit)} the wrong way round."
    return ""


def _check_margin(statement: str, working: Working, givens: Givens) -> str:
    """As in "50 euros under the budget", when the working takes the budget away and 50 is left."""
    left = working.left
    if not working.has_result or isinstance(left.value, date) or "-" not in left.signs or has_denial(statement):
        return ""
    for said in _FROM_A_LIMIT.finditer(statement):
        naming = " ".join(quote for quote in givens.quotes if said["limit"].lower() in words(quote))
        limits = _values(naming, givens)
        signs = [sign for sign, member in zip(left.signs, left.members, strict=True) if member.operands & limits]
        if len(signs) == 1 and left.signs.count(signs[0]) == 1 and abs(left.value) in _values(said["margin"], givens):
            excess = left.value if signs == ["-"] else -left.value
            if excess > 0 if said["less"] else excess < 0:
                return f"By its working, it is on the other side of the {said['limit']}."
    return ""


def _is_a_total_like(term: Term, limit: Fraction, givens: Givens) -> bool:
    """A difference is left out, since 15 euros can be "over the budget of 200"."""
    return "-" not in term.signs and bool(_units_of_a_sum(term, givens) & givens.units_of(limit))


def _values(text: str, givens: Givens) -> set[Fraction]:
    return {value for figure in givens.read(text).figures for value in figure.values}
