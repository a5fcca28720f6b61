"""Matches the forms of a word in any language, by the runs of letters that they share and with no grammar."""

import re
from collections.abc import Collection, Iterable, Sequence

from veche_pipeline.text.lexicon import UNSPACED, words

_GRAM = 4
_LEAST_SHARE = 0.6
_SHORTEST_STEM = 3
_UNSPACED = re.compile(f"[{UNSPACED}]")
# In Han, kana and Hangul one character is a syllable or a word, so shorter runs say as much.
_SYLLABIC = re.compile("[\u3040-\U0002fa1f]")


def spelling(text: str) -> str:
    """The form in which `in` finds the text's `grams`."""
    return f" {' '.join(words(text))} "


def grams(found: Iterable[str]) -> list[str]:
    """The short runs of letters in these words, each once. A space marks where a word begins or ends."""
    runs: list[str] = []
    for word in found:
        if _SYLLABIC.match(word):
            runs += [*word, *_runs(word, 2)]
        elif _UNSPACED.match(word):
            runs += _runs(word, _GRAM)
        else:
            runs += [f" {word} "] if word.isdigit() else _runs(f" {word} ", _GRAM)
    return list(dict.fromkeys(runs))


def inflects(term: str) -> bool:
    """Whether it can have other forms. A number or a code has none, and unspaced scripts are matched in pairs."""
    return len(term) >= _SHORTEST_STEM and not _UNSPACED.match(term) and not any(map(str.isdigit, term))


def forms_among(wanted: Sequence[str], vocabulary: Collection[str]) -> dict[str, list[str]]:
    """For each wanted term, itself and the terms that differ from it by an ending, a prefix or a compound's part."""
    forms = {term: [term] for term in wanted}
    if not vocabulary:
        return forms
    by_run: dict[str, list[str]] = {}
    for term in filter(inflects, forms):
        for run in _runs(term, _SHORTEST_STEM):
            by_run.setdefault(run, []).append(term)
    for other in filter(inflects, vocabulary):
        for term in {term for run in _runs(other, _SHORTEST_STEM) for term in by_run.get(run, ())}:
            if term != other and _are_forms(term, other):
                forms[term].append(other)
    return forms


def _are_forms(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if len(short) == _SHORTEST_STEM:
        return short in long and len(long) <= len(short) + 2 and (long.startswith(short) or not short.isascii())
    if long.startswith(short) or long.endswith(short):
        return len(short) > _GRAM or len(long) <= 2 * len(short) + 1
    # What they share must be most of the shorter one, and either open it or leave little of the longer one.
    stem = max(_GRAM, round(_LEAST_SHARE * len(short) + 0.5))
    if len(long) == _GRAM and not short.isascii():
        stem = _SHORTEST_STEM
    runs = _runs(short, max(stem + 1, len(short) - 3))
    return long.startswith(short[:stem]) or any(len(run) > _GRAM and run in long for run in runs)


def _runs(text: str, length: int) -> list[str]:
    return [text[at : at + length] for at in range(max(len(text) - length, 0) + 1)]
