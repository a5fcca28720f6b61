"""Codes such as PX-7217, however they are spelt, and whether two texts speak of different ones."""

import re
from collections.abc import Collection
from typing import NamedTuple

from veche_pipeline.text.lexicon import STOP_WORDS

_NUMBER = re.compile(r"(?<![\d.,])\d{3,}(?![.,]?\d)")
# What stands before the number. Only capitals may be set apart from it, so "mid-2007" and "for 500" are no codes.
_OPENING = re.compile(
    r"(?:(?P<kind>[^\W\d_]{2,20}) #?)?"
    r"(?<![A-Za-z\d])(?P<letters>[A-Z]{1,8}(?:[-_][A-Z]{1,8})?[-_ ]?|(?:[A-Za-z]{1,8}-)?[A-Za-z]{1,8}|)\Z"
)
_LONGEST_OPENING = 40


class Code(NamedTuple):
    """In "change CHG-B4131" these are "change", "chgb" and "4131". A number alone has no letters."""

    kind: str
    letters: str
    number: str

    def is_same(self, other: "Code") -> bool:
        """People leave out the opening letters, or all of them."""
        shorter, longer = sorted((self.letters, other.letters), key=len)
        return self.number == other.number and longer.endswith(shorter)

    def resembles(self, other: "Code") -> bool:
        alike = any(mine and mine == theirs for mine, theirs in zip(self, other, strict=True))
        return alike and bool(self.letters or other.letters)


def codes(text: str) -> set[Code]:
    found = set()
    for number in _NUMBER.finditer(text):
        if opening := _OPENING.search(text, max(number.start() - _LONGEST_OPENING, 0), number.start()):
            kind, letters = (opening["kind"] or "").lower(), "".join(filter(str.isalpha, opening["letters"].lower()))
            found.add(Code("" if kind in STOP_WORDS else kind, letters, number[0]))
    return found


def is_about_another(asked: Collection[Code], text: str) -> bool:
    """Whether the text has a code that could be mistaken for one of these, and none of these."""
    pairs = [(wanted, found) for found in codes(text) for wanted in asked]
    return any(a.resembles(b) for a, b in pairs) and not any(a.is_same(b) for a, b in pairs)
