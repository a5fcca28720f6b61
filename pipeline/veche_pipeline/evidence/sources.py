"""What may be quoted as evidence."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from threading import RLock
from typing import TypeVar
from urllib.parse import unquote

from veche_pipeline.documents.passages import Passage, location_of, read_passages
from veche_pipeline.text import sentences, terms
from veche_schemas.v1.memory_pb2 import Memory

T = TypeVar("T")

_CHARACTERS_ON_THE_LOOP = 30_000  # About three milliseconds of reading.


class SourceText:
    """A document or a memory, split when first needed. A memory's title is its author."""

    def __init__(self, ref: str, title: str, text: str, trust: int = 0, memory: Memory | None = None) -> None:
        self.ref, self.title, self.text, self.trust, self.memory = ref, title, text, trust, memory
        # In Python 3.11 cached_property has one lock for all instances, so a long text would hold up every step.
        self._splitting = RLock()
        self._sentences: list[str] = []
        self._terms: list[list[str]] = []

    @property
    def sentences(self) -> list[str]:
        with self._splitting:
            self._sentences = self._sentences or sentences(self.text)
        return self._sentences

    @property
    def sentence_terms(self) -> list[list[str]]:
        with self._splitting:
            self._terms = self._terms or [terms(sentence, unigrams=True) for sentence in self.sentences]
        return self._terms

    @cached_property
    def title_terms(self) -> list[str]:
        return terms(self.title, unigrams=True)

    @cached_property
    def passages(self) -> list[Passage]:
        return read_passages(self.text, plain_headings=not self.memory)

    def location(self, position: int) -> str:
        """The title and the headings above a sentence, and its page where known."""
        start = self.text.find(self.sentences[position])
        passage = self.passages[max(bisect_right(self.passages, start, key=lambda each: each.start) - 1, 0)]
        if not self.memory:
            return location_of(self.title, passage.headings, page=passage.page)
        origin = self.memory.origin
        name = unquote(origin.document.rpartition("/")[2]) if origin.document.startswith("file://") else origin.document
        return location_of("", passage.headings, name, origin.edition and f"edition {origin.edition}", page=origin.page)

    def sentences_around(self, quote: str) -> list[int]:
        """The positions of the whole sentences that `quote` is cut from. Empty when it is not verbatim."""
        if quote in self.sentences:
            return [self.sentences.index(quote)]
        start = self.text.find(quote) if quote.strip() else -1
        around, end = [], 0
        for position, sentence in enumerate(self.sentences if start >= 0 else ()):
            begin = self.text.index(sentence, end)
            end = begin + len(sentence)
            if begin >= start + len(quote):
                break
            if end > start:
                around.append(position)
        return around


async def reading(sources: Iterable[SourceText], work: Callable[[], T]) -> T:
    """Runs `work` over `sources`: at once when they are short, and in a thread when it would hold up other steps."""
    if sum(len(source.text) for source in sources) <= _CHARACTERS_ON_THE_LOOP:
        return work()
    return await asyncio.to_thread(work)
