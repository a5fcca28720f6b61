"""Cuts text into sentences that can be quoted."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

LONGEST_SENTENCE = 700

_CLOSERS = "\"'”’)\\]」』）»"
_BREAK = re.compile(rf"[.!?\n。！？।؟](?:(?<=\n)\s*|[{_CLOSERS}]{{0,3}})")
_LIKELY_END = re.compile(rf"[.!?][{_CLOSERS}]{{0,3}}\s+|[\n。！？।؟]\s*")
_ABBREVIATION = re.compile(
    r"""(?<![\w'’])(?:[A-Z]|[a-z]\.[a-z]|Ph\.D|[vc]|vs|ca|cf|approx|lit|[Nn]os?|[Vv]ol|Op|Fig|Sec|Art|Mrs?|Ms|Dr|Prof
    |S[tr]|Jr|Mt|Ft|Gen|Col|Lt|Sgt|Maj|Capt|Rev|Hon|Gov|Sen|Rep|Bros|Inc|Ltd|Co|Corp|bzw|Nr|Mio|Mrd|ggf|inkl|Abs|Sra?|Mme|[А-Я]|ул|им
    |Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\Z""",
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"[-*•#>|+]|\d{1,3}[.)]\s")
_BULLET = re.compile(r"[-*•] (?!\d)")
_LIST_NUMBER = re.compile(r"\s*\d{1,3}")
# German writes an ordinal number with a full stop, as in "am 3. Mai" and "im 19. Jahrhundert".
_ORDINAL = re.compile(r"\b(?:(?<!I )[Aa]m|[Ii]m|[Vv]om|[Zz]u[mr]|[Dd]e[mnrs]|[Dd]as|[Dd]ie) \d{1,2}\Z")
_SHORTEST_WRAPPED_LINE = 50


def sentences(text: str) -> list[str]:
    """Each is a verbatim slice of at most LONGEST_SENTENCE characters. Headings and list items count as sentences."""
    if not _BREAK.search(text, 0, len(text) - 1):
        return list(_pieces(text))
    found: list[str] = []
    start = 0
    for mark in _BREAK.finditer(text):
        if _ends_sentence(text, start, mark):
            found += _pieces(text[start : mark.end()])
            start = mark.end()
    found += _pieces(text[start:])
    return found


def has_more_sentences(texts: Iterable[str], than: int) -> bool:
    """A quick count that splits nothing, and takes every line for a sentence."""
    ends = chain.from_iterable(map(_LIKELY_END.finditer, texts))
    return next(islice(ends, than, None), None) is not None


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    at, end = mark.span()
    if text[at] == "\n":
        # Prose that an editor wrapped goes on across the line's end.
        short = at < _SHORTEST_WRAPPED_LINE or "\n" in text[at - _SHORTEST_WRAPPED_LINE : at]
        set_apart = "\n" in mark[0][1:] or text[start : start + 8].lstrip().startswith("#")
        return set_apart or bool(_BLOCK_START.match(text, end)) or (short and not text[end : end + 1].islower())
    if text[at] not in ".!?":
        return True
    if not text[end : end + 1].isspace():
        return False
    continues = text[end : end + 8].lstrip()[:1].islower()
    numbers_a_list = at - start < 12 and _LIST_NUMBER.fullmatch(text, start, at)
    if text[at] == "." and (numbers_a_list or _ABBREVIATION.search(text, max(at - 7, 0), at)):
        return False
    if text[at] == "." and text[at - 1 : at].isdigit() and _ORDINAL.search(text, max(at - 7, 0), at):
        return False
    # People who type no capitals still end their sentences.
    return not continues or text[start : start + 8].lstrip()[:1].islower()


def _pieces(sentence: str) -> Iterator[str]:
    sentence = sentence.strip()
    start = 2 if _BULLET.match(sentence) else 0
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
