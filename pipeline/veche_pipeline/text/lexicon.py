"""Words, and the terms that lexical search matches on."""

import re
import unicodedata

from Stemmer import Stemmer

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Han. Hangul joins its particles to them.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002fa1f"

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but by can could d did
    do does doing during each for from had has have having he her here hers him his how i if in into is it its just ll m
    me my of on or our ours re s she should so some such t than that the their theirs them then there these they this
    those through to too us ve very was we were what when where which while who whom whose why will with would you your
    yours""".split()  # noqa: SIM905
)

_ASCII_FOLDING = bytes(ord(chr(code).lower() if code < 128 and chr(code).isalnum() else " ") for code in range(256))
# With the vowel points of Hebrew and Arabic, which most writers leave out.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670]")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
# \w leaves out the vowel signs of Indic scripts, which would cut each word to pieces.
_WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_CODE = re.compile(r"([a-z]{1,8})(\d{3,}[a-z]?)")
_CODE_DIGITS = re.compile(r"\d\d\d")
_STEMMER = Stemmer("english", 0)  # No cache: it would keep words that were erased.


def words(text: str) -> list[str]:
    """In order, without case or accents. A run in a script without spaces counts as one word."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDING).decode().split()
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    plain = plain.replace("\u0131", "i")  # Turkish writes the capital of its dotless i as I.
    return _WORD.findall(unicodedata.normalize("NFC", plain))


def terms(text: str, *, unigrams: bool = False) -> list[str]:
    """Stems without stop words, in order. Unspaced scripts give character pairs, and on request characters.

    A code gives its letters and its number, so that PX7217, PX-7217 and 7217 meet.
    """
    plain = words(text)
    if _CODE_DIGITS.search(text):
        plain = [part for word in plain for part in ((word,) if word.isalpha() else _parts(word))]
    stems: list[str] = _STEMMER.stemWords([word for word in plain if word not in STOP_WORDS])
    if text.isascii() or not _UNSPACED_RUN.search(text):
        return stems
    found: list[str] = []
    for stem in stems:
        if len(stem) > 1 and _UNSPACED_RUN.match(stem):
            found += map(str.__add__, stem, stem[1:])
            if unigrams:
                found += stem
        else:
            found.append(stem)
    return found


def _parts(word: str) -> tuple[str, ...]:
    code = _CODE.fullmatch(word)
    return code.groups() if code else (word,)
