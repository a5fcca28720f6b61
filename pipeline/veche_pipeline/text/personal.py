"""Finds contact details and identifiers, which make a memory personal."""

import re
from collections.abc import Iterator

from veche_pipeline.text.secrets import replace_spans

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[^\W\d_]{2,}")
_DIGITS = re.compile(r"\d(?:[ ().-]{0,2}\d){6}")
_NUMBER = re.compile(r"(?<![\d+])\+?\(?\d(?:[ ().-]{0,2}\d){6,18}(?!\d)")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}")
_SOCIAL_SECURITY = re.compile(r"\d{3}-\d{2}-\d{4}")
_DATE = re.compile(r"\d{4}[.-]\d\d[.-]\d\d|\d\d[.-]\d\d[.-]\d{4}")
_PHONE_CUE = re.compile(r"phone|\btel\b|telef|mobil|\bcell\b|\bcall|whatsapp|\bfax|телефон|电话|手机|電話|携帯", re.I)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_NAMED_IDENTIFIER = re.compile(
    r"(?:passport|\bssn|social security|national (?:id|insurance)|driver'?s licen[cs]e|driving licen[cs]e|\btax id"
    r"|身份证)(?:[^\W\d]|[ :#.'：]){0,24}\d[\d -]{4,24}\w",
    re.IGNORECASE,
)
_HOME_ADDRESS = re.compile(
    r"(?i:lives? at|living at|home address|resides? at)\D{0,16}\d{1,5}\w?,? [A-Z][^.\n]{0,80}",
)
# Each match of the last two holds one of these, which are ten times quicker to look for.
_NAMING_CUE = re.compile(r"passport|ssn|social|national|licen|tax id|身份证|liv|home|resid")


def is_personal(text: str) -> bool:
    return any(_details(text))


def masked(text: str) -> str:
    """With [personal] in the place of each detail."""
    return replace_spans(text, ((*found.span(), "[personal]") for found in _details(text)))


def _details(text: str) -> Iterator[re.Match[str]]:
    if "@" in text:
        yield from _EMAIL.finditer(text)
    if _NAMING_CUE.search(text.casefold()):
        yield from _NAMED_IDENTIFIER.finditer(text)
        yield from _HOME_ADDRESS.finditer(text)
    if _DIGITS.search(text):
        yield from filter(_identifies, _NUMBER.finditer(text))
        yield from (found for found in _IBAN.finditer(text) if _is_iban(found[0]))


def _identifies(found: re.Match[str]) -> bool:
    number = found[0]
    if number.startswith("+"):
        import phonenumbers  # Imported late: it is slow to load, and few texts get this far.

        return any(phonenumbers.PhoneNumberMatcher(number, None, leniency=phonenumbers.Leniency.POSSIBLE))
    if _NORTH_AMERICAN.fullmatch(number) or _SOCIAL_SECURITY.fullmatch(number) or _is_card(number):
        return True
    return not _DATE.match(number) and bool(_PHONE_CUE.search(found.string, max(0, found.start() - 32), found.start()))


def _is_card(number: str) -> bool:
    digits = [int(digit) for digit in number if digit.isdecimal()]
    luhn = sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return 15 <= len(digits) <= 16 and 2 <= digits[0] <= 6 and luhn % 10 == 0


def _is_iban(candidate: str) -> bool:
    code = candidate.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in code[4:] + code[:4])) % 97 == 1
