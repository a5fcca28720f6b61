"""Cuts sources into passages: a short source is one, and a long one is cut at its headings and by length."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.text import terms, words
from veche_pipeline.text.lexicon import UNSPACED
from veche_pipeline.text.questions import is_question
from veche_pipeline.text.statements import names

_MOST_SENTENCES = 12
_UNSPACED = re.compile(f"[{UNSPACED}]")
_MARKDOWN_HEADING = re.compile(r"#{1,6} [^\n]{1,120}(?<![.!])")


@dataclass(frozen=True, eq=False)
class Passage:
    source: SourceText
    heading: str
    positions: range  # In the source's sentences.
    rows: range  # Among the sentences of all passages.

    @property
    def title(self) -> str:
        return self.heading or self.source.title

    @property
    def sentence_terms(self) -> list[list[str]]:
        return self.source.sentence_terms[self.positions.start : self.positions.stop]

    @cached_property
    def title_terms(self) -> list[str]:
        return self.source.title_terms + terms(self.heading, unigrams=True) if self.heading else self.source.title_terms

    @cached_property
    def name(self) -> str:
        """What others would call its subject, as a `phrase`: its title, or the name that a short source opens with."""
        title = "" if self.source.memory else self.title.partition("(")[0].partition(",")[0]
        is_whole = len(self.positions) == len(self.source.sentences)
        name = title or next(iter(names(self.source.sentences[0]) if is_whole else ()), "")
        return phrase(name.removesuffix("'s")) if terms(name) else ""


def passages_of(sources: Sequence[SourceText]) -> Iterator[Passage]:
    rows = 0
    for source in sources:
        for heading, section in _sections(source):
            for first in section[::_MOST_SENTENCES]:
                positions = range(first, min(first + _MOST_SENTENCES, section.stop))
                yield Passage(source, heading, positions, range(rows, rows + len(positions)))
                rows += len(positions)


def _sections(source: SourceText) -> Iterator[tuple[str, range]]:
    """A heading, like a question in a list of questions and answers, matches well and answers nothing."""
    heading, start = "", 0
    for position, sentence in enumerate(source.sentences[:-1]):
        if (is_question(sentence) and not source.memory) or (
            sentence[0] == "#" and _MARKDOWN_HEADING.fullmatch(sentence)
        ):
            yield heading, range(start, position)
            heading, start = sentence.lstrip("# "), position + 1
    yield heading, range(start, len(source.sentences))


def phrase(text: str) -> str:
    """A form in which `in` finds whole words, whatever their case and punctuation."""
    joined = " ".join(words(text))
    return f" {joined} " if not _UNSPACED.match(joined) else joined
