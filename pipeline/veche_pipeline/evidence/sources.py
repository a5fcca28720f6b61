"""What may be quoted as evidence."""

import asyncio
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from threading import RLock
from typing import TypeVar
from urllib.parse import unquote

from veche_pipeline.documents.passages import Passage, location_of, quotable, read_passages
from veche_pipeline.documents.tables import cells_of
from veche_pipeline.text import terms, words
from veche_schemas.v1.memory_pb2 import Memory

T = TypeVar("T")

_CHARACTERS_ON_THE_LOOP = 30_000  # About three milliseconds of reading.
_MOST_OCCURRENCES = 10_000
_LEAD_CHARACTERS = 300


class SourceText:
    """A document or a memory, split when first needed. A memory's title is its author."""

    def __init__(self, ref: str, title: str, text: str, trust: int = 0, memory: Memory | None = None) -> None:
        self.ref, self.title, self.text, self.trust, self.memory = ref, title, text, trust, memory
        # In Python 3.11 cached_property has one lock for all instances, so a long text would hold up every step.
        self._splitting = RLock()
        self._sentences: list[str] = []
        self._passages: list[Passage] = []
        self._starts: list[int] = []
        self._terms: list[list[str]] = []

    @property
    def sentences(self) -> list[str]:
        """Each is verbatim. A table's row counts as one, and headings are left out."""
        with self._splitting:
            if not self._sentences:
                for passage in read_passages(self.text, plain_headings=not self.memory):
                    self._sentences += (found := quotable(self.text, passage))
                    self._passages += [passage] * len(found)
        return self._sentences

    @property
    def passages(self) -> list[Passage]:
        """For each sentence, the passage that it is in."""
        return self._passages if self.sentences else []

    @property
    def sentence_terms(self) -> list[list[str]]:
        with self._splitting:
            self._terms = self._terms or [terms(sentence, unigrams=True) for sentence in self.sentences]
        return self._terms

    @cached_property
    def title_terms(self) -> list[str]:
        return terms(self.title, unigrams=True)

    @property
    def document(self) -> str:
        """The same for all memories that are passages of one document. Otherwise its ref."""
        return (self.memory.origin.document if self.memory else "") or self.ref

    def positions_of(self, passage: Passage) -> range:
        passages = self.passages
        first = bisect_left(passages, passage.start, key=lambda each: each.start)
        return range(first, bisect_right(passages, passage.start, first, key=lambda each: each.start))

    def headings(self, position: int) -> tuple[str, ...]:
        """Those above a sentence. A row that names a group of rows is their heading."""
        passage = self.passages[position]
        if passage.lead and passage.lead.kind == "row":
            return (*passage.headings, cells_of(self.text[passage.lead.start : passage.lead.end])[0].rstrip(":"))
        return passage.headings

    def location(self, position: int) -> str:
        """The title and the headings above a sentence, and its document, edition and page where known."""
        if not self.memory:
            return location_of(self.title, self.headings(position), page=self.passages[position].page)
        origin = self.memory.origin
        name = unquote(origin.document.rpartition("/")[2]) if origin.document.startswith("file://") else origin.document
        edition = origin.edition and f"edition {origin.edition}"
        return location_of("", self.headings(position), name, edition, page=origin.page)

    def setting(self, position: int) -> str:
        """The words that tell a sentence from its twins elsewhere in the text: its headings, and what leads to it."""
        leads = self.passages[position].leads
        endings = (self.text[max(lead.start, lead.end - _LEAD_CHARACTERS) : lead.end] for lead in leads)
        return " ".join([*self.headings(position), *endings])

    def sentences_around(self, quote: str, hint: str = "") -> list[int]:
        """The positions of the whole sentences that `quote` is cut from. Empty when it is not verbatim.

        Of several such places, it is the one whose `setting` best matches the words of `hint`.
        """
        if self.sentences.count(quote) == 1:
            return [self.sentences.index(quote)]
        whole = ([position] for position, sentence in enumerate(self.sentences) if sentence == quote)
        found = [*islice(whole, _MOST_OCCURRENCES)] or [*filter(None, self._occurrences(quote))]
        wanted = set(words(hint))

        def fit(positions: list[int]) -> tuple[int, int]:
            setting = set(words(self.setting(positions[0])))
            return len(setting & wanted), -len(setting - wanted)

        return max(found, key=fit, default=[])

    def _occurrences(self, quote: str) -> Iterator[list[int]]:
        starts, sentences = self._sentence_starts(), self.sentences
        for found in islice(re.finditer(re.escape(quote), self.text), _MOST_OCCURRENCES if quote.strip() else 0):
            near = range(max(bisect_right(starts, found.start()) - 1, 0), bisect_left(starts, found.end()))
            yield [position for position in near if starts[position] + len(sentences[position]) > found.start()]

    def _sentence_starts(self) -> list[int]:
        with self._splitting:
            end = 0
            for sentence, passage in () if self._starts else zip(self.sentences, self.passages, strict=True):
                self._starts.append(self.text.index(sentence, max(end, passage.start)))
                end = self._starts[-1] + len(sentence)
        return self._starts


async def reading(sources: Iterable[SourceText], work: Callable[[], T]) -> T:
    """Runs `work` over `sources`: at once when they are short, and in a thread when it would hold up other steps."""
    if sum(len(source.text) for source in sources) <= _CHARACTERS_ON_THE_LOOP:
        return work()
    return await asyncio.to_thread(work)


Place = tuple[SourceText, int]  # A sentence, by its position in its source.
