"""Finds the sentences that a model cites. Models retype what they quote, so spacing and marks may differ."""

import re
from collections.abc import Sequence

from veche_pipeline.evidence.sources import Place, SourceText
from veche_schemas.v1.result_pb2 import Evidence

# Where the source may have more than the quote: an excerpt joins lines from afar, under its headings on one line.
_GAP = re.compile(r"\[?(?:\.\.\.|…)\]?|\A#+ .*\n|\n")
_TOKEN = re.compile(r"\w+|\S")
_ALIKE = {mark: f"[{marks}]" for marks in ("'‘’", '"“”„«»', "-‐‑–—−") for mark in marks}
_EMPHASIS = "*`"


def locate(evidence: Evidence, sources: Sequence[SourceText], hint: str = "") -> list[Place]:
    """The whole sentences that a quote is cut from: in the source that it names, or else in any. Empty if in none.

    Where a source says the same in several places, the words of `hint` tell which is meant.
    """
    for source in sorted(sources, key=lambda source: source.ref != evidence.ref):
        positions = source.sentences_around(evidence.quote, hint) if evidence.quote in source.text else []
        if positions := positions or (_retyped(evidence.quote, source, hint) if source.ref == evidence.ref else []):
            return [(source, position) for position in positions]
    return []


def _retyped(quote: str, source: SourceText, hint: str) -> list[int]:
    positions: list[int] = []
    for piece in _GAP.split(quote):
        tokens = [token for token in _TOKEN.findall(piece.strip().rstrip(".")) if token not in _EMPHASIS]
        if not tokens:
            continue
        pattern = rf"[\s{_EMPHASIS}]*+".join(_ALIKE.get(token) or re.escape(token) for token in tokens)
        if not (found := re.search(pattern, source.text, re.IGNORECASE)):
            return []
        positions += source.sentences_around(found[0], hint)
    return sorted(set(positions))
