"""Cuts text into sentences that can be quoted."""

import re
from collections.abc import Iterator

LONGEST_SENTENCE = 700

_CLOSERS = "\"'”’)\\]」』）»"
_BREAK = re.compile(
    rf"""(?P<stop>[.!?])[{_CLOSERS}]{{0,3}}(?=\s)
      | [。！？।؟][{_CLOSERS}]{{0,3}}
      | (?P<line>\n)""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"""(?<![\w'’])(?:[A-Z]|[a-z]\.[a-z]|Ph\.D|[vc]|vs|ca|cf|approx|lit|[Nn]os?|[Vv]ol|Op|Fig|Sec|Art|Mrs?|Ms|Dr|Prof
    |S[tr]|Jr|Mt|Ft|Gen|Col|Lt|Sgt|Maj|Capt|Rev|Hon|Gov|Sen|Rep|Bros|Inc|Ltd|Co|Corp|bzw|Nr
    |Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\Z""",
    re.VERBOSE,
)
_NEXT_CHARACTER = re.compile(r"\s{0,80}(.?)")
_BLOCK_START = re.compile(r"[ \t\r]{0,80}(?:\n|[-*•#>|+]|\d{1,3}[.)]\s)")
_BULLET = re.compile(r"\A\s*[-*•] (?=\s*[^\s\d])")
_LIST_NUMBER = re.compile(r"\s*\d{1,3}")
_SHORTEST_WRAPPED_LINE = 50


def sentences(text: str) -> list[str]:
    """Each is a verbatim slice of at most LONGEST_SENTENCE characters. Headings and list items count as sentences."""
    found: list[str] = []
    start = 0
    for mark in _BREAK.finditer(text):
        if _ends_sentence(text, start, mark):
            found += _pieces(text[start : mark.end()])
            start = mark.end()
    found += _pieces(text[start:])
    return found


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    if not mark.lastgroup:
        return True
    at = mark.start()
    following = _NEXT_CHARACTER.match(text, mark.end())
    continues = following is not None and following[1].islower()
    if mark["line"]:
        # Prose that an editor wrapped goes on across the line's end.
        short = at < _SHORTEST_WRAPPED_LINE or "\n" in text[at - _SHORTEST_WRAPPED_LINE : at]
        return bool(_BLOCK_START.match(text, mark.end())) or (short and not continues)
    if mark["stop"] == ".":
        if _ABBREVIATION.search(text, max(at - 7, 0), at) or (
            at - start < 12 and _LIST_NUMBER.fullmatch(text, start, at)
        ):
            return False
        # People who type no capitals still end their sentences.
        return not continues or text[start : start + 12].lstrip()[:1].islower()
    return not continues


def _pieces(sentence: str) -> Iterator[str]:
    sentence = _BULLET.sub("", sentence)
    start = 0
    while len(sentence) - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        cuts = (
            sentence.rfind(mark, start + LONGEST_SENTENCE // 2, limit) for mark in ("\n", "; ", "；", ", ", "，", " ")
        )
        end = next((cut + 1 for cut in cuts if cut >= 0), limit)
        if piece := sentence[start:end].strip():
            yield piece
        start = end
    if piece := sentence[start:].strip():
        yield piece
