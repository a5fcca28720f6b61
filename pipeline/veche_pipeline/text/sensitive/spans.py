"""What the searches for secrets and personal details share."""

import re
from collections.abc import Callable, Iterable

import re2

# A start, an end, and what is there or is to be put there.
Span = tuple[int, int, str]

# A full stop after a short word is more often that of "Tel." or "No.".
_SENTENCE_END = re.compile(r"(?<=\w{4})\. |[!?] |。|\n\n")


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap are replaced as one."""
    pieces, done = [], 0
    for start, end, marker in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], marker]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def words_before(text: str, at: int, reach: int) -> str:
    """The text before a position, back to the start of its sentence and no further than `reach`."""
    return _SENTENCE_END.split(text[max(0, at - reach) : at])[-1]


def hint(*patterns: str) -> Callable[[str], bool]:
    """Whether a text may hold any of these. RE2 rules a long list of words out many times sooner than `re` does."""
    # A set only says whether it matched, which for a short text takes a third of the time of saying where.
    compiled = re2.Set.SearchSet()
    # RE2 knows the edges of ASCII words only.
    compiled.Add("(?i)" + "|".join(patterns).replace(r"\b", ""))
    compiled.Compile()
    return lambda text: compiled.Match(text.encode(errors="replace")) is not None
