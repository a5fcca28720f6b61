"""Finds cards, bank accounts and official numbers: by their check digits, or by the words that name them."""

import re
from collections.abc import Iterator
from importlib import import_module

from veche_pipeline.text.sensitive.spans import hint, words_before

# A lookahead, since a card may begin in the middle of a longer run of numbers.
_CARD = re.compile(
    r"(?<![\dA-Za-z])(?=(?P<number>[2-6]\d{3}(?P<gap>[ .-]{1,3})"
    r"(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5})"
    r"|[2-6]\d{12,18})(?!\d)(?P<expiry>,? (?:exp\w{0,5}[.:]? )?\d\d/\d{2,4}(?:,? (?:cv[cv]:? )?\d{3,4}\b)?)?)",
    re.IGNORECASE,
)
_CARD_CUE = re.compile(r"card|visa|amex|maestro|kart|cart[eaã]|tarjeta|карт|卡|カード|카드", re.IGNORECASE)
_OTHER_CUE = re.compile(r"(?:order|tracking|invoice|serial|imei|parcel|ticket)\W{1,3}(?:[a-z]{2,6}\W{1,3}){0,2}$", re.I)
_IBAN = re.compile(r"(?<![A-Za-z\d])(?=([A-Za-z]{2} ?\d\d(?:[ .-]?[A-Za-z\d]){11,30}))")
_GROUP = re.compile(r"[A-Za-z\d]+")

# Shapes that nothing else has, by the module of python-stdnum that checks them.
_NATIONAL = {
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "ch.ssn": r"756\.\d{4}\.\d{4}\.\d\d",
    "cl.rut": r"\d\d?\.\d{3}\.\d{3}-[\dK]",
    "cn.ric": r"\d{17}[\dX]",
    "es.dni": r"\d{8}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "fi.hetu": r"\d{6}[-A]\d{3}[\dA-Y]",
    "fr.nir": r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d",
    "in_.pan": r"[A-Z]{3}P[A-Z]\d{4}[A-Z]",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
    "kr.rrn": r"\d{6}-[1-4]\d{6}",
    "mx.curp": r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d",
    "se.personnummer": r"(?:19|20)?\d{6}-\d{4}",
}
_SHAPES = {module: re.compile(shape, re.IGNORECASE) for module, shape in _NATIONAL.items()}
_SHAPED = re.compile(rf"(?<![\dA-Z-])(?:{'|'.join(_NATIONAL.values())})(?![\dA-Z-])", re.IGNORECASE)
# America's social security number and Britain's national insurance number have no check digit.
_WITHOUT_CHECK = r"\d{3}-\d\d-\d{4}|[A-Z]{2} \d\d \d\d \d\d [A-D]"
_UNCHECKED = re.compile(rf"(?<![\w-])(?:{_WITHOUT_CHECK})(?![\w-])")

_NAMES = (
    r"pas{1,2}[aoe]?p[oa]{1,2}r?t|reisepass|\bpassnummer|paszport|паспорт|护照|護照|パスポート|旅券|여권"
    r"|\bssn\b|social (?:security|insurance)|national (?:id|insurance)|\b(?:id|identity) card"
    r"|driv(?:er'?s?|ing) licen[cs]e|\btax (?:id|number|file)|\bnhs\b|medicare|\bmrn\b"
    r"|(?:patient|medical record|insurance|\bni) (?:id|number)|bank account|sort code|routing number"
    r"|(?:\bmy|\bher|\bhis|'s) account number"
    r"|ausweis|führerschein|steuer-?(?:id|nummer)|versicherungsnummer|kontonummer"
    r"|sécurité sociale|carte d'identité|permis de conduire|codice fiscale|carta d'identità"
    r"|\b(?:iban|dni|cpf|bsn|pesel|aadhaa?r|nric|cpr|инн|снилс)\b"
    r"|burgerservicenummer|personnummer|fødselsnummer|kimlik|身份证|身分證|マイナンバー|주민등록번호"
)
_NAMED = re.compile(
    rf"(?:{_NAMES})"
    r"[^\W\d]{0,12}?(?:[ :#.'°№：=()-]{1,4}[^\W\d]{1,12}){0,4}?[ :#.'°№：=()-]{0,4}"
    r"(?P<number>(?<![A-Za-z])(?:[A-Z]{2} )?[A-Z]{0,6}\d[A-Z\d]{0,24}(?:[ .-]\d[A-Z\d]{0,12}){0,5})",
    re.IGNORECASE,
)
_DATE_OR_AMOUNT = re.compile(
    r"(?:[a-z]{2} )?(?:\d{4}[.-]\d\d(?:[.-]\d\d)?(?:[ T]\d\d)?|\d\d?[.-]\d\d?[.-]\d{4}|\d{4}-\d{4}"
    r"|[\d .]*000|\d+\.\d\d)",
    re.IGNORECASE,
)
_BIRTH = (
    r"date of birth|birth ?date|\bd\.?o\.?b\b|geburtsdatum|date de naissance|fecha de nacimiento|data di nascita"
    r"|data de nascimento|geboortedatum|дата рождения|出生日期|生年月日"
)
_BIRTH_DATE = re.compile(rf"(?:{_BIRTH})[^\d\n]{{0,16}}\d[\w ,./-]{{0,16}}\d(?<=\d\d)", re.IGNORECASE)

# A card has thirteen digits or more, and an IBAN ten.
_may_be_checked = hint(
    r"\d(?:[ .-]{0,3}\d){12}", r"[a-z]{2} ?\d\d(?:[a-z .-]*\d){8}", _WITHOUT_CHECK, *_NATIONAL.values()
)
_may_be_named = hint(_NAMES, _BIRTH)


def identifiers(text: str) -> Iterator[tuple[int, int]]:
    if _may_be_checked(text):
        yield from _cards(text)
        yield from _ibans(text)
        yield from (found.span() for found in _SHAPED.finditer(text) if _is_national(found[0]))
        yield from (found.span() for found in _UNCHECKED.finditer(text))
    if _may_be_named(text):
        yield from (found.span() for found in _BIRTH_DATE.finditer(text))
        yield from (found.span() for found in _NAMED.finditer(text) if _is_serial(found["number"]))


def _is_valid(module: str, number: str, **options: bool) -> bool:
    # Imported late: python-stdnum is slow to load, and few texts get this far.
    return bool(import_module(f"stdnum.{module}").is_valid(number, **options))


def _cards(text: str) -> Iterator[tuple[int, int]]:
    """One number in ten passes the check by chance, so one of an unusual length must be called a card."""
    for found in _CARD.finditer(text):
        digits, before = re.sub(r"\D", "", found["number"]), words_before(text, found.start(), 40)
        is_usual = len(digits) in (15, 16) and not _OTHER_CUE.search(before)
        if (is_usual or found["expiry"] or _CARD_CUE.search(before)) and _is_valid("luhn", digits):
            yield found.start(), found.end("expiry" if found["expiry"] else "number")


def _ibans(text: str) -> Iterator[tuple[int, int]]:
    """The words after an IBAN look like more of it, so each place where it could end is tried."""
    for found in _IBAN.finditer(text):
        if sum(map(str.isdecimal, found[1])) >= 10:
            ends = (group.end() for group in _GROUP.finditer(found[1]) if group.end() >= 15)
            if end := next((end for end in ends if _is_valid("iban", found[1][:end], check_country=False)), 0):
                yield found.start(), found.start() + end


def _is_national(number: str) -> bool:
    return any(shape.fullmatch(number) and _is_valid(module, number) for module, shape in _SHAPES.items())


def _is_serial(number: str) -> bool:
    is_long = sum(map(str.isalnum, re.sub(r"^[a-z]{2} ", "", number))) >= 6
    return is_long and sum(map(str.isdecimal, number)) >= 4 and not _DATE_OR_AMOUNT.fullmatch(number)
