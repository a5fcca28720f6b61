"""What a sentence commits to beyond its words: its numbers, its names and whether it denies."""

import re
import unicodedata
from itertools import takewhile

from veche_pipeline.text.lexicon import STOP_WORDS, UNSPACED

_UNITS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
NUMBER_WORDS = {  # "One" is left out, since it is more often a pronoun.
    **{word: str(value) for value, word in enumerate([*_UNITS.split(), "eighteen", "nineteen"], 2)},
    **{word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)},
    **{word: str(1000**power) for power, word in enumerate(("thousand", "million", "billion"), 1)},
}
_NUMBER = re.compile(rf"(?:(?<![^\s(])-)?\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?|\b(?:{'|'.join(NUMBER_WORDS)})\b")
_LABEL = re.compile(r"\b([^\W\d_]{2,30}) ?[ #-]v?(\d{1,30}(?:(?:\.\d{1,9}){2,4})?)\b(?![.,:]\d| ?%)")
_CAPITALISED = re.compile(r"\b[A-ZÀ-ÖØ-ÞА-Я][\w'’-]*(?: (?:(?:of|the|de|von|van) ){0,2}[A-ZÀ-ÖØ-ÞА-Я][\w'’-]*){0,7}")
_LEAD_IN = re.compile(r"(?:According to|As of|In|On|At|By|Since|However|Today|Now)\b[^,]{0,40}, ")
_AUXILIARY = re.compile(r" (?:is|are|was|were|has|have|had|can|cannot|may|must|will|do|does|did)(?:n['’]t)?\b")
_UNSPACED_START = re.compile(f"[{UNSPACED}]")
_WORDS_OF_A_SUBJECT = 6


def numbers(text: str) -> set[str]:
    """Each in one spelling: "1,200.50" is "1200.5" and "six" is "6"."""
    return set(quantities(text))


def quantities(text: str) -> dict[str, set[str]]:
    """Each number, with hints at what it counts: how the text ends before it and goes on after it, or "year"."""
    text = unicodedata.normalize("NFKC", text).lower()
    found: dict[str, set[str]] = {}
    for match in _NUMBER.finditer(text):
        number = NUMBER_WORDS.get(match[0]) or match[0].replace(",", "")
        number = (number.rstrip("0").rstrip(".") if "." in number else number).lstrip("0") or "0"
        before, after = text[max(match.start() - 3, 0) : match.start()], text[match.end() : match.end() + 4]
        is_year = len(match[0]) == 4 and "1000" <= match[0] <= "2199" and match[0].isdigit()
        found.setdefault(number, set()).update((f"{before}#", f"#{after}", *["year"] * is_year))
    return found


def labels(text: str) -> set[tuple[str, str]]:
    """Numbers that directly follow a word and so may say which thing is meant, as in ("order", "7")."""
    return {(word, number) for word, number in _LABEL.findall(text.lower()) if word not in STOP_WORDS}


def subject(sentence: str) -> str:
    """A guess at the words that say what a sentence is about. Empty when they are only a pronoun."""
    if _UNSPACED_START.match(sentence):
        return sentence[:2]
    lead_in = _LEAD_IN.match(sentence)
    opening = sentence[lead_in.end() if lead_in else 0 :].split()[: _WORDS_OF_A_SUBJECT + 1]
    if auxiliary := _AUXILIARY.search(joined := " ".join(opening)):
        opening = joined[: auxiliary.start()].split()
    else:  # The verb is unknown, so only the first word is taken, with the names and numbers that follow it.
        opening = opening[1:] if opening[:1] in (["The"], ["the"], ["A"], ["An"]) else opening
        head = 2 if opening and opening[0].endswith(("'s", "’s")) else 1  # "Ana's hotel" is not "Ana's flight".
        opening = opening[:head] + list(takewhile(lambda word: not word.islower(), opening[head:]))
    return "" if all(word.lower() in STOP_WORDS for word in opening) else " ".join(opening)


def names(text: str) -> list[str]:
    """Runs of capitalised words, in order. A sentence's first word counts unless it is a stop word."""
    runs = (run.split() for run in _CAPITALISED.findall(text))
    trimmed = (run[1:] if run[0].lower() in STOP_WORDS else run for run in runs)
    return list(dict.fromkeys(" ".join(run) for run in trimmed if run))
