"""English words whose meaning depends on the day on which they were said."""

import re
from contextlib import suppress
from datetime import date, timedelta

_DAYS_AWAY = {
    "day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "tomorrow": 1,
    "day after tomorrow": 2,
}
_PERIOD = "week|weekend|month|quarter|year|morning|afternoon|evening|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_RELATIVE = re.compile(
    rf"\b(?:{'|'.join(_DAYS_AWAY)}|(?<!the )(?:last|this|next) (?:{_PERIOD})|\w+ (?:day|week|month|year)s? ago)\b"
)
_CUES = ("today", "tonight", "tomorrow", "yesterday", "last ", "this ", "next ", " ago")


def relative_times(text: str) -> list[str]:
    """Such as "tomorrow", "next week" and "12 days ago": each once, in lower case."""
    text = text.lower()
    # Most text has none, and this look is several times quicker than the pattern.
    return list(dict.fromkeys(_RELATIVE.findall(text))) if any(cue in text for cue in _CUES) else []


def day_meant(phrase: str, said_on: date) -> date | None:
    """None unless the phrase names one day. People disagree about "next Friday"."""
    if phrase in _DAYS_AWAY:
        with suppress(OverflowError):
            return said_on + timedelta(days=_DAYS_AWAY[phrase])
    return None
