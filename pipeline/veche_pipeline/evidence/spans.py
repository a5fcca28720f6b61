"""When a short answer only points at words of a quote, and so needs no model to review it."""

import re
from collections.abc import Sequence

from veche_pipeline.text import is_english, words
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.lexicon import UNSPACED

_WEIGHS = re.compile(
    r"\b(?:or|than|most|least|more|less|fewer|better|worse|best|worst|first|last|total|altogether|left|remain\w*"
    r"|(?:is|are|was|were) \w+er|(?!rest|test|guest|request|interest|west)\w{2,}est)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"; |, (?=not |but |and not )")
_SPACED_LETTER = rf"[^\W{UNSPACED}]"


def holds_span(text: str, span: str) -> bool:
    """As whole words and whole numbers, in any case: "41" is not in "417" or in "41.5"."""
    if not words(span := span.strip().rstrip(".。")):
        return False
    pattern = rf"(?<!{_SPACED_LETTER})(?<!\d[.,]){re.escape(span)}(?!{_SPACED_LETTER}|[.,]\d)"
    return bool(re.search(pattern, text, re.IGNORECASE))


def only_points(short_answer: str, quotes: Sequence[str], question: str) -> bool:
    """False for a verdict or a choice, though a quote has its words: "Solo" is a conclusion if it is "the cheaper"."""
    holding = [quote for quote in quotes if holds_span(quote, short_answer)]
    if not holding or words(short_answer)[0] in ("yes", "no") or holds_span(question, short_answer):
        return False
    clauses = [clause for quote in holding for clause in _CLAUSE_END.split(quote) if holds_span(clause, short_answer)]
    if any(has_denial(clause) != has_denial(short_answer) for clause in clauses or holding):
        return False
    return not _WEIGHS.search(question) if is_english(question) else len(quotes) == 1
