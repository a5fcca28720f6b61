"""Tells a section from its twins: those that say much the same of another office, product or plan."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.engines.extractive.passages import IndexedPassage
from veche_pipeline.text import terms
from veche_pipeline.text.statements import names

_MOST_COMPARED = 8


def outmatched(
    question: str,
    asked: Sequence[str],
    passages: Sequence[IndexedPassage],
    in_title: NDArray[np.bool_],
    in_passage: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """Whether the question's words show each passage to stand under the wrong heading.

    The arrays say which of the `asked` terms each passage has in its title, and anywhere.
    """
    is_headed = np.array([bool(passage.headings) for passage in passages])
    wrong = np.zeros(len(passages), np.bool_)
    if not is_headed.any():
        return wrong
    matched = np.flatnonzero(is_headed & in_title.any(axis=1))
    for best in matched[np.argsort(-in_passage[matched].sum(axis=1), kind="stable")[:_MOST_COMPARED]].tolist():
        # It has nothing of the question that the best one lacks, and lacks a word that the best one has in a heading.
        has_no_more = ~(in_passage & ~in_passage[best]).any(axis=1)
        in_heading = np.isin(asked, terms(" ".join(passages[best].headings), unigrams=True))
        is_twin = np.array([_is_elsewhere_in(passages[best], other) for other in passages])
        wrong |= is_twin & has_no_more & (in_heading & ~in_passage).any(axis=1)
    wrong |= _under_another_name(question, asked, passages, in_passage)
    wrong &= is_headed
    return wrong


def _is_elsewhere_in(one: IndexedPassage, other: IndexedPassage) -> bool:
    return other.source.document == one.source.document and other.headings != one.headings


def _under_another_name(
    question: str, asked: Sequence[str], passages: Sequence[IndexedPassage], in_passage: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Asked of the "Oslo office", nothing under "Lisbon office" answers, even where Oslo's own section is silent."""
    wanted, named = set(asked), set(terms(" ".join(names(question.partition(" ")[2]))))
    terms_of = cache(lambda heading: frozenset(terms(heading)))
    headings = {heading for passage in passages for heading in passage.headings} if named else set()
    meant = [found for found in map(terms_of, headings) if len(found) > 1 and found <= wanted and found & named]
    wrong = np.zeros(len(passages), np.bool_)
    for heading in meant[:_MOST_COMPARED]:
        kind = heading - named
        others = {each for each in headings if kind and len(terms_of(each)) == len(heading) and kind < terms_of(each)}
        others = {each for each in others if not terms_of(each) <= wanted}
        lacks_name = ~in_passage[:, np.isin(asked, [*heading & named])].any(axis=1)
        wrong |= lacks_name & np.array([not others.isdisjoint(passage.headings) for passage in passages])
    return wrong
