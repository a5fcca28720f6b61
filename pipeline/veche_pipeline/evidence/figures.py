"""Numbers as people and tables write them: 1,200.50, 1.200,50, (874), 3.8%, $2.5m, 6:30, twenty-five or 三十."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from veche_pipeline.evidence.units import MONEY, conversions, unit_at

PERCENT = Fraction(1, 100)

_SCALE_WORDS = {
    Fraction(1, 10_000): r"bps?|basis points?",
    PERCENT: r"[%％]|per ?cent|percentage points?|pct|prozent|pour ?cent|por ?cien?to|por cento|procent|процент\w*",
    Fraction(10**3): r"k|thousands?|tausend|tsd|mille|mil|mila|duizend|тыс\w*|千",
    Fraction(10**4): "[万萬]",
    Fraction(10**5): r"lakhs?",
    Fraction(10**6): r"m|mn|mio|mln|million(?:s|en)?|mill[oó]n(?:es)?|milion[ei]|milh(?:ão|ões)|miljoen|млн|миллион\w*",
    Fraction(10**7): r"crores?",
    Fraction(10**8): "[亿億]",
    Fraction(10**9): r"b|bn|mrd|billions?|milliard(?:s|en?)?|miliard[oi]|miljard|млрд|миллиард\w*",
    Fraction(10**12): r"tn|trillions?",
}
_SCALES = {scale: re.compile(words, re.IGNORECASE) for scale, words in _SCALE_WORDS.items()}
_GROUP_MARKS = " \u00a0\u202f\u2009'’"
_FIGURE = re.compile(
    rf"""(?P<minus>(?<![\w)%])[-−–](?=[$€£¥]?\d))?(?P<currency>[$€£¥]\s?)?
    (?:(?P<hour>\d{{1,2}}):(?P<minute>\d\d)(?::\d\d)?(?!\d)
      |(?P<digits>\d{{1,3}}(?:[{_GROUP_MARKS}]\d{{3}}(?!\d)){{1,9}}(?:[.,]\d{{1,20}})?
        |\d{{1,40}}(?:[.,]\d{{1,20}}){{0,9}}|(?<![\w.])\.\d{{1,20}}))
    (?:\)?\s?(?P<scale>(?-x:{"|".join(_SCALE_WORDS.values())}))(?![a-zà-ÿ])|\s?(?P<afternoon>p\.?m\b))?""",
    re.VERBOSE | re.IGNORECASE,
)
_WITH_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d+)?")  # Groups of two are Indian.
_WITH_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?")
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_IMPLYING = {
    r"half|halves|halb\w*|hälfte|moitié|mitad|[½半]": (2, Fraction(1, 2)),
    r"twice|doubled?|both|pair|doppelt\w*|beide\w*": (2,),
    r"thirds?|tripled?|thrice": (3,),
    r"quarters?|quarterly|¼": (4, 3, Fraction(1, 4)),
    r"dozen": (12,),
    r"fortnight": (14,),
    r"a week": (7,),
    r"monday (?:to|through) friday|weekdays|work(?:ing)? week": (5,),
    r"half a year|half year": (6,),
    r"fahrenheit|°\s?f": (5, 9, 32, Fraction(9, 5)),
    r"a year": (12, 52, 365),
    r"an hour": (60,),
}
# The small numbers of languages that the library lacks, from 2 up: Russian, Polish, Swedish, Finnish and Turkish.
_SMALL_NUMBERS = """\
два две двух dwa dwie dwóch två kaksi iki
три трёх трех trzy trzech tre kolme üç
четыре четырёх четырех cztery czterech fyra neljä dört
пять пяти pięć pięciu fem viisi beş
шесть шести sześć sześciu kuusi altı
семь семи siedem siedmiu sju seitsemän yedi
восемь восьми osiem ośmiu åtta kahdeksan sekiz
девять девяти dziewięć dziewięciu nio yhdeksän dokuz
десять десяти dziesięć dziesięciu tio kymmenen"""
_SMALL = {word: value for value, line in enumerate(_SMALL_NUMBERS.splitlines(), 2) for word in line.split()}
_JOINED = re.compile(r",?\s*(?:and|und|et|y)?\s*")
_DECADE = re.compile(r"(?:1\d|20)\d0(?:['’]?s\b|er)")
_HAN_NUMBER = re.compile(r"[零一二两三四五六七八九十百千万]{1,20}(?P<measure>(?=[天日个年元人次件岁倍周]))?")


@dataclass(frozen=True)
class Figure:
    written: str
    # Each value that the digits can have, without sign or scale, and the worth of its last digit.
    readings: tuple[tuple[Fraction, Fraction], ...]
    scale: Fraction = Fraction(1)
    is_scale_certain: bool = True  # "5m" may be five metres.
    is_negative: bool = False
    is_certain: bool = True  # "One" and "second" are often no numbers at all.
    unit: str = ""
    parts: tuple["Figure", ...] = ()  # Of a quantity in two units, such as "1 hour 45 minutes".

    @property
    def values(self) -> set[Fraction]:
        """With its scale and without."""
        own = {value * scale for value, _ in self.readings for scale in (1, self.scale)}
        return own.union(*(part.values for part in self.parts))

    @property
    def is_whole(self) -> bool:
        return self.scale == 1 and all(step == 1 for _, step in self.readings)


def figures(text: str, *, english: bool) -> list[Figure]:
    """Unless the text is known to be English, "1.200" and "1,200" each have two readings. Take the dates out first."""
    found = [figure for _, figure in _in_digits(text, english=english)]
    words = _FIGURE.sub(" | ", text).replace("-", " ")
    for language in _LANGUAGES[: 1 if english else None]:
        spelt = alpha2digit(words, language, 0)
        for match, figure in _in_digits(spelt, english=language == "en"):
            # Among six languages, a word for 2 or 100 is as likely to be another's "of the" or a coin.
            doubtful = ("1",) if language == "en" else ("1", "2", "100")
            is_certain = match["digits"] not in doubtful and not spelt[match.end() : match.end() + 1].isalpha()
            found.append(replace(figure, is_certain=is_certain))
    for pattern, values in _IMPLYING.items():
        if implied := re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", words, re.IGNORECASE):
            found.append(Figure(implied[0], _exactly(*values), is_certain=False))
    if not english:
        small = (word for word in re.findall(r"\w+", words.lower()) if word in _SMALL)
        found += [Figure(word, _exactly(_SMALL[word]), is_certain=False) for word in small]
    for match in _HAN_NUMBER.finditer(words):
        value = _han_value(match[0])
        is_certain = match["measure"] is not None and value > 1
        found.append(Figure(match[0], _exactly(value), is_certain=is_certain, unit=unit_at(words, match.end())[0]))
    return found


def _in_digits(text: str, *, english: bool) -> list[tuple[re.Match[str], Figure]]:
    found: list[tuple[re.Match[str], Figure]] = []
    for match in _FIGURE.finditer(text):
        for figure in _read(match, english=english):
            if found and (whole := _in_two_units(*found[-1], match, figure)):
                found[-1] = match, whole
            else:
                found.append((match, figure))
    return found


def _in_two_units(first: re.Match[str], large: Figure, second: re.Match[str], small: Figure) -> Figure | None:
    text, worth = first.string, max(conversions(large.unit, small.unit), default=0) if large.unit else 0
    if worth <= 1 or not _JOINED.fullmatch(text, unit_at(text, first.end("digits"))[1], second.start()):
        return None
    total = large.readings[0][0] * worth + small.readings[0][0]
    written = text[first.start() : unit_at(text, second.end("digits"))[1]]
    return Figure(written, _exactly(total, total / worth), parts=(large, small))


def _read(match: re.Match[str], *, english: bool) -> Iterator[Figure]:
    written = match[0].strip()
    if match["hour"]:
        hour, minute = int(match["hour"]), int(match["minute"])
        hours = (hour, hour + 12) if match["afternoon"] else (hour,)
        # In hours, in minutes, and as 6.30.
        times = [each for h in hours for each in (h + Fraction(minute, 60), 60 * h + minute, h + minute * PERCENT)]
        yield Figure(written, _exactly(*times))
        yield Figure(written, _exactly(*hours, minute), is_certain=False)
        return
    digits = "".join(str(unicodedata.decimal(each, each)) for each in match["digits"] if each not in _GROUP_MARKS)
    if not (readings := _readings(digits, english=english)):  # A list, a version or an address.
        yield from (Figure(part, _exactly(int(part))) for part in re.findall(r"\d+", digits))
        return
    if match["afternoon"]:
        readings += _exactly(readings[0][0] + 12)
    if _DECADE.match(match.string, match.start()):
        readings += ((readings[0][0] + Fraction(9, 2), Fraction(9)),)
    suffix = match["scale"] or ""
    unit = MONEY if match["currency"] else unit_at(match.string, match.end("digits"))[0]
    scale = next((scale for scale, words in _SCALES.items() if words.fullmatch(suffix)), Fraction(1))
    is_money = bool(match["currency"]) or unit_at(match.string, match.end())[0] == MONEY
    is_scale_certain = is_money or suffix.lower() not in ("k", "m", "b")
    yield Figure(written, readings, scale, is_scale_certain, is_negative=bool(match["minus"]), unit=unit)
    if " " in match["digits"]:  # Or they are neighbours, as in "2 500 euro notes".
        for part in match["digits"].split():
            yield Figure(part, _readings(part, english=english), is_certain=False)


def _readings(digits: str, *, english: bool) -> tuple[tuple[Fraction, Fraction], ...]:
    plain = [digits.replace(",", "")] if _WITH_POINT.fullmatch(digits) else []
    if _WITH_COMMA.fullmatch(digits) and not (english and plain):
        plain.append(digits.replace(".", "").replace(",", "."))
    return tuple((Fraction(each), Fraction(1, 10 ** len(each.partition(".")[2]))) for each in dict.fromkeys(plain))


def _exactly(*values: Fraction | int) -> tuple[tuple[Fraction, Fraction], ...]:
    return tuple((Fraction(value), Fraction(value.denominator == 1)) for value in values)


def _han_value(numerals: str) -> int:
    total = digit = 0
    for numeral in numerals:
        value = 2 if numeral == "两" else int(unicodedata.numeric(numeral))
        if value < 10:
            digit = 10 * digit + value
        elif value == 10_000:
            total, digit = (total + digit or 1) * value, 0
        else:
            total, digit = total + (digit or 1) * value, 0
    return total + digit
