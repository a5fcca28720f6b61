"""What ranking needs to know of a memory, whatever the question, as a row of numbers."""

import math
import re
import zlib

from veche_pipeline.memory.store.masking import clearance_needed
from veche_pipeline.memory.store.records import expiry, status_of_text
from veche_pipeline.text import is_english
from veche_schemas.v1.memory_pb2 import Memory

POSITION, STATUS, CLEARANCE, KIND, EXPIRES, OBSERVED, CONFIRMED, CONFIDENCE, ENGLISH, PASSAGE, ASKS, AUTHOR = range(12)
# Hints at whether a turn of a conversation tells something, or only keeps the talk going.
STYLE = ("length", "ends_asking", "dated", "names", "of_oneself")
DATED, NAMES = (AUTHOR + 1 + STYLE.index(name) for name in ("dated", "names"))
STYLES = slice(AUTHOR + 1, AUTHOR + 1 + len(STYLE))
WIDTH = STYLES.stop

_NAME = re.compile(r'(?<=[a-z] )[A-Z][a-z]|"\w')
_ONESELF = re.compile(r"\b(?:i|me|my|we|our)\b", re.IGNORECASE)
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:19|20)\d\d|week(?:s|end)?|months?|years?)\b"
)


def author_number(author: str) -> int:
    return zlib.crc32(author.encode())


def traits_of(memory: Memory, position: int, terms: int) -> tuple[float, ...]:
    latest = memory.standing
    return (
        position,
        status_of_text(memory),
        clearance_needed(memory),
        memory.kind,
        expiry(memory),
        latest.last_observed_at.seconds,
        latest.confirmed_at.seconds,
        latest.confidence,
        is_english(memory.text),
        memory.HasField("origin"),
        "?" in memory.text or "？" in memory.text,
        author_number(memory.author),
        *_style(memory.text, terms),
    )


def _style(text: str, terms: int) -> tuple[float, ...]:
    return (
        math.log1p(terms),
        text.rstrip().endswith(("?", "？")),
        bool(_TIME.search(text.lower())),
        math.log1p(len(_NAME.findall(text))),
        math.log1p(len(_ONESELF.findall(text))),
    )
