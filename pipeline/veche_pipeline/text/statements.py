"""What a sentence commits to beyond its words: its numbers, its names and whether it denies."""

import re
import unicodedata

from veche_pipeline.text.lexicon import STOP_WORDS

_NUMBER_WORDS = {
    word: str(value)
    for value, word in [
        *enumerate("two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split(), 2),  # noqa: SIM905
        *enumerate(("sixteen", "seventeen", "eighteen", "nineteen"), 16),
        *zip(range(20, 100, 10), "twenty thirty forty fifty sixty seventy eighty ninety".split(), strict=True),  # noqa: SIM905
        (100, "hundred"),
        (10**3, "thousand"),
        (10**6, "million"),
        (10**9, "billion"),
    ]
}
_NUMBER = re.compile(rf"(?:(?<![^\s(])-)?\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?|\b(?:{'|'.join(_NUMBER_WORDS)})\b")
_LABEL = re.compile(r"\b([^\W\d_]{2,30}) ?[ #-](\d{1,30})\b(?![.,:]\d| ?%)")
_NEGATION = re.compile(
    r"\b(?:not|no(?![.]? ?\d)|never|none|neither|nor|cannot|nobody|nothing|without"
    r"|nicht|kein\w{0,2}|nie|pas|jamais|nunca|não|niet|не|нет)\b|n['’]t\b|[不没未無无非]"
)
_CAPITALISED = re.compile(r"\b[A-ZÀ-ÖØ-ÞА-Я][\w'’-]*(?: (?:(?:of|the|de|von|van) ){0,2}[A-ZÀ-ÖØ-ÞА-Я][\w'’-]*){0,7}")


def numbers(text: str) -> set[str]:
    """Each in one spelling: "1,200.50" is "1200.5" and "six" is "6"."""
    found = _NUMBER.findall(unicodedata.normalize("NFKC", text).lower())
    plain = (_NUMBER_WORDS.get(number) or number.replace(",", "") for number in found)
    return {(number.rstrip("0").rstrip(".") if "." in number else number).lstrip("0") or "0" for number in plain}


def labels(text: str) -> set[tuple[str, str]]:
    """Numbers that directly follow a word and so may say which thing is meant, as in ("order", "7")."""
    return {(word, number) for word, number in _LABEL.findall(text.lower()) if word not in STOP_WORDS}


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text.lower()))


def names(text: str) -> list[str]:
    """Runs of capitalised words, in order. A sentence's first word counts unless it is a stop word."""
    runs = (run.split() for run in _CAPITALISED.findall(text))
    trimmed = (run[1:] if run[0].lower() in STOP_WORDS else run for run in runs)
    return list(dict.fromkeys(" ".join(run) for run in trimmed if run))
