"""Finds contact details and identifiers, which make a memory personal. Time is linear in the text."""

import re
from collections.abc import Iterator

from veche_pipeline.text.sensitive.addresses import home_addresses
from veche_pipeline.text.sensitive.identifiers import identifiers
from veche_pipeline.text.sensitive.phones import phone_numbers
from veche_pipeline.text.sensitive.spans import replace_spans

_EMAIL = re.compile(
    r"(?<![\w.+-])(?!git@)[\w.+-]++(?:@| ?[\[(]at[\])] ?)[\w-]{1,63}(?:(?:\.| ?[\[(]dot[\])] ?)[\w-]{1,63}){0,8}"
    r"(?:\.| ?[\[(]dot[\])] ?)(?!(?:png|jpe?g|svg|webp|gif|js|service)\b)[^\W\d_]{2,}"
)
_SPELLED_EMAIL = re.compile(
    r"(?<![\w.])\w{2,32}(?: dot \w{1,32}){0,3} at (?!(?:an?|the) )[\w-]{2,32}(?: dot [a-z]{2,8}){1,2}\b"
)
_DIGIT = re.compile(r"\d")
# What word processors and other keyboards put in the place of a digit, a space, a hyphen or an ASCII sign.
_SIGNS = dict(zip("\u00a0\u2007\u2009\u202f\u3000‐‑‒–−－＠＋．（）’", "     ------@+.()'", strict=True))
_VARIANT = re.compile(rf"[^\D0-9]|[{''.join(_SIGNS)}]")


def is_personal(text: str) -> bool:
    return any(_details(text))


def has_only_contact_details(text: str) -> bool:
    """Whether its details, if any, are all email addresses and phone numbers."""
    text = _VARIANT.sub(_as_ascii, text)
    return not any(home_addresses(text)) and not any(identifiers(text))


def masked(text: str) -> str:
    """With [personal] in the place of each detail."""
    return replace_spans(text, ((start, end, "[personal]") for start, end in _details(text)))


def _details(text: str) -> Iterator[tuple[int, int]]:
    if not text.isascii():
        text = _VARIANT.sub(_as_ascii, text)
    if "@" in text or "at]" in text or "at)" in text:
        yield from (found.span() for found in _EMAIL.finditer(text))
    if " dot " in text:
        yield from (found.span() for found in _SPELLED_EMAIL.finditer(text))
    if _DIGIT.search(text):
        yield from home_addresses(text)
        yield from identifiers(text)
        yield from phone_numbers(text)


def _as_ascii(found: re.Match[str]) -> str:
    """One character for one, so that positions hold in the original."""
    return _SIGNS.get(found[0]) or str(int(found[0]))
