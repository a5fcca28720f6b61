"""Tells a credential from the other values that can follow a word such as "password" or "token"."""

import re

_MIXED = re.compile(r"\d|[!#$%&*+@^~].|[a-z][A-Z]")
_STAND_IN = re.compile(
    r"""\$[{(] | \$[A-Z_]+$ | %\w+% | [{<]                      # a variable or a template
      | \[(?:secret:|redacted) | [*x.•]+$                       # a mask, or our own marker
      | ~?/ | \./ | \w+://                                      # a path or a link
      | [\w.+-]+@[\w-]+(?:\.[a-z]{2,3})+$                       # an email address
      | [A-Za-z_][\w.]*[(\[]                                    # a call
      | [A-Za-z_]+(?:\.[A-Za-z_]+)+$ | [A-Z]+(?:_[A-Z]+)+$ | [a-z]+(?:[_-][a-z]+)+$
      | [\d:./-]*[:./-][\d:./-]*$                               # a date, a time or a version
      | \d{1,3}[+]?-[^\W\d]+$ | \w+-[a-z]+(?:ed|ble|ant)$       # 90-day, WPA2-protected
      | \d{1,4}(?:s|st|nd|rd|th|x|h|ms|(?:day|hour|min|week|month|year|char|character|digit|bit|byte)s?)$
      | (?i:(?:sha|md|aes|argon|pbkdf|base|utf|oauth|rs|hs|fido)-?\d{1,4}[a-z]{0,2}$ | [12]password$ | 2fa$)""",
    re.VERBOSE,
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+[a-z]{0,2}(?![a-z])|\d+")
_UNSPEAKABLE = re.compile(r"[^aeiouy\d]{6}|[a-z]{16}|\d{5}", re.IGNORECASE)


def is_mixed(value: str) -> bool:
    """Whether it has a digit, a symbol or a capital where no word has one."""
    return bool(_MIXED.search(value))


def is_stand_in(value: str) -> bool:
    """Whether it stands where a secret would, or describes one."""
    return bool(_STAND_IN.match(value))


def is_name(value: str) -> bool:
    """Whether a programmer made it of words, as colorPrimary500, and no machine drew it at random."""
    pieces = _PIECE.findall(value)
    numbers = sum(piece[0].isdigit() for piece in pieces)
    fragments = sum(len(piece) < 3 and not piece[0].isdigit() for piece in pieces)
    is_wordy = numbers <= 2 and fragments <= 1 and numbers + fragments <= len(pieces) // 2 + (not fragments)
    return is_wordy and not any(map(_UNSPEAKABLE.search, pieces))
