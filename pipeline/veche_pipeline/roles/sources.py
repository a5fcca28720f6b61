"""What may be quoted as evidence."""

import asyncio
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from threading import RLock
from typing import TypeVar
from weakref import WeakValueDictionary

from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import sentences, terms
from veche_schemas.v1.envelope_pb2 import Brief, Finding
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, SOURCE_OPERATOR, SOURCE_TOOL, SOURCE_USER, Memory
from veche_schemas.v1.task_pb2 import Document

T = TypeVar("T")

_TRUST = {SOURCE_OPERATOR: 2, SOURCE_USER: 1, SOURCE_TOOL: 1}
_CHARACTERS_ON_THE_LOOP = 30_000  # About three milliseconds of reading.


class Source:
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


_IN_USE: WeakValueDictionary[tuple[str, str, str, int], Source] = WeakValueDictionary()


def sources_of(brief: Brief, agent: Agent, finding: Finding, *, only: Container[str] | None = None) -> list[Source]:
    """What `agent` could read: the documents, what its tools fetched, and its memories, best first."""
    documents, recalled = [*brief.task.documents, *finding.sources], [*brief.memories, *finding.memories]
    if only is not None:
        documents = [document for document in documents if document.id in only]
        recalled = [memory for memory in recalled if memory.id in only]
    memories = {memory.id: memory for memory in agent.readable(recalled)}
    return [
        *map(_shared, documents),
        *(
            Source(memory.id, memory.author, memory.text, _TRUST.get(memory.source, 0), memory)
            for memory in memories.values()
            # Veche's own episodes would let yesterday's answer vouch for today's.
            if not (memory.kind == KIND_EPISODE and memory.task_id)
        ),
    ]


def _shared(document: Document) -> Source:
    """Steps that run at the same time split a document once between them. It is gone with the last of them."""
    fields = document.id, document.title, document.text, _TRUST.get(document.source, 0)
    return _IN_USE.setdefault(fields, Source(*fields))


async def reading(sources: Iterable[Source], work: Callable[[], T]) -> T:
    """Runs `work` over `sources`: at once when they are short, and in a thread when it would hold up other steps."""
    if sum(len(source.text) for source in sources) <= _CHARACTERS_ON_THE_LOOP:
        return work()
    return await asyncio.to_thread(work)
