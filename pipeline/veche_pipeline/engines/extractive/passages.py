"""Groups the sentences of sources into the units that are ranked: a short section, a list, or one row of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from veche_pipeline.evidence.in_place import leads_of
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.text import terms, words
from veche_pipeline.text.lexicon import UNSPACED
from veche_pipeline.text.questions import is_question
from veche_pipeline.text.statements import names

_MOST_SENTENCES = 12
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True, eq=False)
class IndexedPassage:
    source: SourceText
    headings: tuple[str, ...]
    lead_in: str  # What leads to its sentences: a list's lead-in, or a table's caption and header.
    positions: range  # In the source's sentences.
    rows: range  # Among the sentences of all passages.

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def title(self) -> str:
        return ", ".join(self.headings[-3:]) or self.source.title

    @property
    def is_row(self) -> bool:
        return self.source.passages[self.positions[0]].kind == "row"

    @property
    def sentence_terms(self) -> list[list[str]]:
        return self.source.sentence_terms[self.positions.start : self.positions.stop]

    @cached_property
    def title_terms(self) -> list[str]:
        """Those that hold for each of its sentences."""
        above = " ".join([*self.headings, self.lead_in]).strip()
        return self.source.title_terms + terms(above, unigrams=True) if above else self.source.title_terms

    @cached_property
    def name(self) -> str:
        """What others would call its subject, as a `phrase`: its title, or the name that a short source opens with."""
        title = self.heading or ("" if self.source.memory else self.source.title)
        is_whole = len(self.positions) == len(self.source.sentences)
        name = title.partition("(")[0].partition(",")[0]
        name = name or next(iter(names(self.source.sentences[0]) if is_whole else ()), "")
        return phrase(name.removesuffix("'s")) if terms(name) else ""


def passages_of(sources: Sequence[SourceText]) -> Iterator[IndexedPassage]:
    rows = 0
    for source in sources:
        for question, section in _sections(source):
            for first in section[::_MOST_SENTENCES]:
                positions = range(first, min(first + _MOST_SENTENCES, section.stop))
                headings = (*source.headings(first), question) if question else source.headings(first)
                lead_in = " ".join(source.sentences[at] for at in leads_of(source, first))
                yield IndexedPassage(source, headings, lead_in, positions, range(rows, rows + len(positions)))
                rows += len(positions)


def _sections(source: SourceText) -> Iterator[tuple[str, range]]:
    """Each with the question that it answers, if any. Like a table's header, that matches well and answers nothing."""
    sentences, passages = source.sentences, source.passages
    question, start = "", 0
    for position, (sentence, passage) in enumerate(zip(sentences, passages, strict=True)):
        opening = passages[min(start, position)]
        if passage is not opening:
            is_elsewhere = passage.headings != opening.headings
            if is_elsewhere or passage.lead is not opening.lead or passage.kind == "row":
                yield question, range(start, position)
                question, start = "" if is_elsewhere else question, position
        is_asked = is_question(sentence) and not source.memory and passage.kind == "prose"
        if position < len(sentences) - 1 and (is_asked or passage.kind == "header"):
            yield question, range(start, position)
            question, start = sentence if is_asked else question, position + 1
    yield question, range(start, len(sentences))


def phrase(text: str) -> str:
    """A form in which `in` finds whole words, whatever their case and punctuation."""
    joined = " ".join(words(text))
    return f" {joined} " if not _UNSPACED.match(joined) else joined
