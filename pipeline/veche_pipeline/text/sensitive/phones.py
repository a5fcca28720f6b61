"""Finds phone numbers: by their country code, by their shape, or by the words before them."""

import re
from collections.abc import Iterator

from veche_pipeline.text.sensitive.spans import hint, words_before

_NUMBER = re.compile(r"(?<![\d+])(?<![A-Za-z])\+?\(?\d(?:[ ()./-]{0,2}\d){6,18}(?!\d)")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}")
# With the zero that most countries dial first, and in groups.
_NATIONAL = re.compile(r"\(?0[1-9]\d{0,3}\)?(?:[ ./-]{1,3}\d{2,8}){1,4}")
_DATE = re.compile(r"\d{4}([./-])\d\d?\1\d\d?(?!\d|\1)|\d\d?([./-])\d\d?\2\d{4}(?!\d)|(?:19|20)\d\d ?- ?(?:19|20)\d\d$")
_QUANTITY = re.compile(r"\d{1,3}(?:\.\d{3})+$|(?:\d{1,3}\.){3}\d{1,3}$|\d+\.\d+$")
_CUE = re.compile(
    r"(?P<phone>phone|\btel\b|\btlf\b|t[eé]l[eé]f|mobil|\bcell|celular|m[oó]vil|portable|handy|\bcall|\bring\b|\bdial"
    r"|\breach|\btext (?:me|her|him)|hotline|helpline|whatsapp|\bsms\b|\bfax|anruf|\bruf|erreich|appel|\bllam|\bchiam"
    r"|\blig[au]|\bbel\b|(?:\bmy|\bher|\bhis|'s|contact) (?:new )?number|meine nummer|mon numéro|mi número"
    r"|\bтел|звон|мой номер|电话|手机|電話|携帯|전화|휴대폰|هاتف|טלפון|फ़?ोन)"
    r"|order|invoice|ticket|tracking|parcel|serial|\bref|\bsku\b|\bpart\b|\bcase\b|\bimei\b|\bisbn|\bmodel\b|\bbuild\b"
    r"|\bcosts?\b|\bsold\b|reached|bestell|rechnung|commande|pedido|заказ|订单|注文",
    re.IGNORECASE,
)
_UNIT = re.compile(r" ?(?:[€$£%]|(?:euros?|dollars?|users|people|times|units|calls|phones|ms|bytes)\b)", re.IGNORECASE)

_may_be_number = hint(r"\d(?:[ ()./-]{0,2}\d){6}")
_may_hold_cue = hint(_CUE.pattern)


def phone_numbers(text: str) -> Iterator[tuple[int, int]]:
    if not _may_be_number(text):
        return
    for found in _NUMBER.finditer(text):
        if found[0].startswith(("+", "00")) and (length := _international(found[0])):
            yield found.start(), found.start() + length
        elif _is_national(found):
            yield found.span()


def _international(number: str) -> int:
    """How much of it is a number with a country code. A date or a count may follow one."""
    import phonenumbers  # Imported late: it is slow to load, and few texts get this far.

    # Serial numbers begin with zeros too, so those must be numbers that are in use.
    is_number = phonenumbers.is_possible_number if number[0] == "+" else phonenumbers.is_valid_number
    for group in reversed([*re.finditer(r"\d+", number)]):
        try:
            if is_number(phonenumbers.parse(re.sub("^00", "+", number[: group.end()]))):
                return group.end()
        except phonenumbers.NumberParseException:
            continue  # Too long for a number, or with no country's code.
    return 0


def _is_national(found: re.Match[str]) -> bool:
    number = found[0]
    if _DATE.match(number) or _UNIT.match(found.string, found.end()):
        return False
    if _NORTH_AMERICAN.fullmatch(number):
        return True
    # The nearest cue decides, as in "call about order 12345678".
    before = words_before(found.string, found.start(), 48)
    if _may_hold_cue(before) and (cues := [*_CUE.finditer(before)]):
        return bool(cues[-1]["phone"]) and not _QUANTITY.match(number)
    return bool(_NATIONAL.fullmatch(number)) and 10 <= sum(map(str.isdecimal, number)) <= 12
