"""Finds the addresses of people. A shop's or an office's is no personal detail, so the words before one decide."""

import re
from collections.abc import Iterator

from veche_pipeline.text.sensitive.spans import hint, words_before

_HOUSE = r"\d{1,5}[a-z]?\b"
# Such words show that "5 minutes down the road" is no street.
_NAME = (
    r"(?!(?:the|a|an|in|on|to|of|by|and|or|from|this|that|my|per|down|up|minutes?|hours?|days?|weeks?|years?|times"
    r"|miles?|km|blocks?)\b)(?:[\w'-]{1,24}|\w\w?\.)"
)
# Words for "street", by where they stand.
_AFTER_NAME = (
    "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|place|pl|court|ct|close|terrace|square|crescent"
    "|gardens|grove|mews|row|circle|parkway|highway|hwy|hill|park|walk|trail"
)
_AFTER_NUMBER = r"rue|avenue|av\.|boulevard|bd|chemin|allée|impasse|place|quai|cours"
_BEFORE_NAME = (
    "calle|avenida|paseo|plaza|carrera|carrer|camino|rua|travessa|praça|viale|corso|piazza|ulica|ulicy|strada|jalan"
    "|улиц[аеу]|проспекте?|переул(?:ок|ке)|вулиц[яі]"
)
_SHORT = r"c/|avd?a?\.|ul\.|ул\.|вул\.|пр\."
_ENDING = (
    r"stra(?:ß|ss)e|str\.|weg|gasse|allee|platz|damm|ufer|straat|laan|gracht|plein|kade|gatan|vägen|gata|veien|vej"
    "|gade|katu"
)
_SEPARATE = r"stra(?:ß|ss)e|str\.|weg|allee|platz|улиц[аеу]|проспекте?|utca|caddesi|sokak|sokağı"
_STREET = re.compile(
    rf"""\b{_HOUSE}(?:[-/]\d{{1,4}})?,?\ (?:{_NAME}\ ){{1,4}}(?:{_AFTER_NAME})\b
      | \b{_HOUSE}(?:\ bis)?,?\ (?:{_AFTER_NUMBER})\ [\w'-]{{1,24}}
      | \b(?:(?:{_BEFORE_NAME}|(?-i:Via)|(?<=in\ )via)\ |(?:{_SHORT})\ ?)
          (?:[^\W\d][\w'.-]{{0,24}},?\ ){{1,5}}(?:n[º°o.]\.?\ ?|д\.\ ?|\#)?{_HOUSE}
      | \b(?:[\w-]{{2,30}}?(?:{_ENDING})|[\w-]{{2,30}}\ (?:{_SEPARATE})),?\ (?:д\.\ ?|дом\ |no[:.]?\ ?)?{_HOUSE}
      | \bp\.?\ ?o\.?\ box\ \d{{1,6}}
      | [一-鿿]{{2,16}}?[路街道巷]\ ?\d{{1,5}}\ ?[号號弄]
      | [一-鿿]{{1,12}}[区市町][一-鿿]{{0,8}}\d{{1,2}}(?:丁目|-\d)[\d番地号-]{{0,12}}
      | [가-힣]{{1,12}}[로길]\ ?\d{{1,4}}""",
    re.IGNORECASE | re.VERBOSE,
)
# After these, a name with a number or a postcode is an address even without a word for "street".
_ANNOUNCED = re.compile(
    r"(?i:(?:liv|resid)(?:es?|ing) at|ad{1,2}resse?(?: is| ist| est|:)|home address)\W{1,3}"
    r"(?P<street>\d{1,5}\w?,? [A-Z][a-z]{2,24}|[A-Z][\w ,.-]{3,60}?, \d{4,5}(?= [A-Z]))"
)
# The flat, the postcode and the town.
_REST = re.compile(
    r"(?:[.,]? (?:(?:de|du|des|la|le|l'|d')\b ?)*+"
    r"(?:[A-ZÀ-ÞА-Я\d#][\w'-]{0,24}|(?i:apt|flat|unit|кв)\.?)(?<!\bI)){0,10}"
)
_POSTAL = re.compile(r"\b(?:\d{5}|\d{4} ?[A-Z]{2}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|(?i:apt|flat|кв))\b")
_CUE = re.compile(
    r"(?P<home>\bliv(?:es?|ed|ing)\b|\bhome\b|\bresid(?:e[sd]?|ing|ence)\b|\bstay(?:s|ing)\b"
    r"|(?:\bmy|\bher|\bhis|\bour|'s) (?:new )?(?:house|flat|apartment|place)|wohn|\bhabite|domicil"
    r"|\bviv[eo]|\bmor[ao]\b|\babit[ao]|\bwoon|\bbor\b|mieszka|жив[уеё]|прожива|住在|家住|住んで|自宅|살[아고])"
    r"|(?P<business>office|\bshop|\bstore|depot|warehouse|company|headquarter|\bhq\b|\breturns?\b|branch|factory|museum"
    r"|hotel|restaurant|caf[eé]|clinic|library|venue|business|registered|showroom|\bour\b|located"
    r"|\b(?:ltd|inc|gmbh|llc)\b"
    r"|büro|firma|\blager|filiale|\bladen\b|bureau|magasin|siège|oficina|tienda|empresa|ufficio|negozio|\bloja|kantoor"
    r"|winkel|офис|магазин|склад|公司|会社|本社|店)"
    r"|ad{1,2}res|anschrift|direcci[oó]n|indirizzo|endereço|morada|osoite|адрес|地址|住所|주소|\bmov(?:ed|ing)\b|gezogen"
    r"|(?P<sending>\b(?:send|sent|ship|deliver|mail|post))",
    re.IGNORECASE,
)
# With no such word, a person right before it: "Ana is at", "I'm at" or "find Ana at".
_PERSON = re.compile(
    r"(?:\b(?:I|[Ss]?[Hh]e|[Ww]e)|(?:^|, )(?!(?:It|The|This|That|There)\b)[A-Z][a-z]+(?: [A-Z][a-z]+){0,2})"
    r"(?: is| am| are|'[ms]|'re)(?: now| still)? at $"
    r"|\b(?:[Ff]ind|[Rr]each|[Vv]isit|[Pp]ick|[Cc]ollect|[Dd]rop) (?:[A-Z][a-z]+ ){1,2}(?:up |off )?at $"
)
_REACH = 100
_may_be_home = hint(_CUE.pattern, r" at \d", r"\d{5}|\d ?[A-Z]{2}(?:\W|$)|apt|flat|кв")
_may_be_street = hint(
    rf"\d\w?,? (?:\S+ ){{0,4}}(?:{_AFTER_NAME}|{_AFTER_NUMBER})(?:\W|$)",
    rf"(?:^|\W)(?:{_BEFORE_NAME}|via|{_SHORT}) ?(?:\S+ ){{1,6}}\S{{0,3}}\d",
    rf"(?:{_ENDING}|{_SEPARATE}|box),? \S{{0,4}} ?\d",
    r"[路街道巷区市町로길]|(?:liv|resid)\w+ at|ad{1,2}ress",
)


def home_addresses(text: str) -> Iterator[tuple[int, int]]:
    if not (_may_be_home(text) and _may_be_street(text)):
        return
    for found in _STREET.finditer(text):
        end = _end(text, found.end())
        # Without spaces between words, the cue can be within what was taken for the street's name.
        before = words_before(text, found.start(), _REACH) + ("" if " " in found[0] else found[0])
        if _is_home(before, text[found.end() : end]):
            yield found.start(), end
    for found in _ANNOUNCED.finditer(text):
        if _is_home(words_before(text, found.start("street"), _REACH), ""):
            yield found.start("street"), _end(text, found.end())


def _end(text: str, street_end: int) -> int:
    rest = _REST.match(text, street_end)
    return street_end + len(rest[0].partition(". ")[0] if rest else "")


def _is_home(before: str, rest: str) -> bool:
    kinds = {cue.lastgroup for cue in _CUE.finditer(before)}
    if not before.rstrip(": \n").endswith(("to", "at")):
        kinds.discard("sending")
    return "home" in kinds or (
        "business" not in kinds and bool(kinds or _POSTAL.search(rest) or _PERSON.search(before))
    )
