"""Units of measure and of money, so that "two years" can be told to be 24 months, and 215 euros from 215 dollars."""

import re
from fractions import Fraction

# Words in English, German, French, Spanish and Chinese. A symbol counts only straight after a number.
_WORDS = {
    "ms": r"milliseconds?",
    "sec": r"seconds|secs|sekunden|secondes|segundos|秒",
    "min": r"minute[ns]?|mins|minutos?|分钟",
    "h": r"hours?|hrs?|stunden?|heures?|horas?|个?小时",
    "day": r"days?|tag(?:en?)?|jours?|días?|天",
    "week": r"weeks?|wochen?|semaines?|semanas?|周",
    "month": r"months?|monat(?:en?)?|mois|mes(?:es)?|个月",
    "year": r"years?|jahr(?:en?)?|ans?|années?|años?|年",
    "mm": r"milli(?:metre|meter)s?",
    "cm": r"[cz]enti(?:metre|meter)s?|厘米",
    "m": r"metres?|meters?|mètres?|metros?|米",
    "km": r"kilo(?:metre|meter|mètre)s?|kilómetros?|公里",
    "inch": r"inch(?:es)?",
    "ft": r"foot|feet",
    "mg": r"milligrams?",
    "g": r"gram(?:me?|o)?s?|克",
    "kg": r"kilo(?:gram(?:me?|o)?)?s?|公斤|千克",
    "t": r"tonne[ns]?|toneladas?|吨",
    "oz": r"ounces?",
    "lb": r"lbs|pounds?",
    "ml": r"milli(?:litre|liter)s?|毫升",
    "l": r"litres?|liters?|litros?|升",
    "kb": r"kilobytes?|kib",
    "mb": r"megabytes?|mib",
    "gb": r"gigabytes?|gib",
    "tb": r"terabytes?|tib",
    "w": r"watts?",
    "kw": r"kilowatts?",
    "mw": r"megawatts?",
    "kwh": r"kilowatt-hours?",
    "mwh": r"megawatt-hours?",
    "ct": r"cents?|pence",
    "eur": r"euros?|dollars?|usd|gbp|[€$£]",
}
# A unit may stand on several ladders: a year is 12 months, 52 weeks or 365 days, and a gigabyte has two sizes.
_LADDERS = (
    {"ms": 1, "sec": 1000, "min": 60_000, "h": 3_600_000, "day": 86_400_000, "week": 604_800_000},
    {"month": 1, "year": 12},
    {"week": 1, "year": 52},
    {"day": 1, "year": 365},
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6},
    {"inch": 1, "ft": 12},
    {"mg": 1, "g": 1000, "kg": 10**6, "t": 10**9},
    {"oz": 1, "lb": 16},
    {"ml": 1, "l": 1000},
    {"kb": 1, "mb": 1000, "gb": 1000**2, "tb": 1000**3},
    {"kb": 1, "mb": 1024, "gb": 1024**2, "tb": 1024**3},
    {"w": 1, "kw": 1000, "mw": 10**6},
    {"kwh": 1, "mwh": 1000},
    {"ct": 1, "eur": 100},
)
_OF_TIME = {*_LADDERS[0], "month", "year"}
MONEY = "eur"  # Any currency that has a hundred cents.

_AFTER_A_NUMBER = re.compile(
    rf"[\s-]?(?:{'|'.join(f'(?P<{unit}>{words}|{unit})' for unit, words in _WORDS.items())})(?![a-zà-ÿ])", re.IGNORECASE
)
_ANY_WORD = "|".join(f"(?P<{unit}>{words})" for unit, words in _WORDS.items())
_NAMED = re.compile(rf"(?<![a-zà-ÿ])(?!an\b|(?<=per )cent)(?:{_ANY_WORD})(?![a-zà-ÿ])", re.IGNORECASE)
_CURRENCIES = re.compile(
    r"(?P<euros>€|\b[tkm]?eur(?:os?)?\b|欧元|евро)|(?P<dollars>\$|\b(?:d[oó]l+ar\w*|usd|cad|aud)\b|美元|доллар)"
    r"|(?P<pounds>£|\b(?:gbp|sterling|pounds?)\b|英镑)",
    re.IGNORECASE,
)


def unit_at(text: str, position: int) -> tuple[str, int]:
    """The unit that follows a number which ends here, if any, and where that unit ends."""
    found = _AFTER_A_NUMBER.match(text, position)
    return (found.lastgroup or "", found.end()) if found else ("", position)


def units_named(text: str) -> set[str]:
    return {found.lastgroup or "" for found in _NAMED.finditer(text)}


def currencies_named(text: str) -> set[str]:
    return {found.lastgroup or "" for found in _CURRENCIES.finditer(text)}


def are_alike(unit: str, other: str) -> bool:
    """Whether they measure the same thing. Days and months do, though neither converts into the other."""
    return bool(conversions(unit, other)) or {unit, other} <= _OF_TIME


def conversions(unit: str, into: str) -> set[Fraction]:
    """What one `unit` may be worth. Empty when the two measure different things."""
    return {Fraction(ladder[unit], ladder[into]) for ladder in _LADDERS if unit in ladder and into in ladder}
