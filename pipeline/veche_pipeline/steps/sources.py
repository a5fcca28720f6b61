"""The documents and memories that one agent may quote."""

from collections.abc import Container, Iterable
from weakref import WeakValueDictionary

from veche_pipeline.core.trust import trust_level
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.memory.store.masking import as_read_with, clearance_needed
from veche_pipeline.teams.contract import Agent
from veche_schemas.v1.envelope_pb2 import Brief, Finding
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, Memory
from veche_schemas.v1.task_pb2 import Document

_IN_USE: WeakValueDictionary[tuple[str, str, str, int], SourceText] = WeakValueDictionary()


def readable(agent: Agent, memories: Iterable[Memory]) -> list[Memory]:
    """Those that it may read. An agent with less clearance than its team gets a shared policy masked."""
    clearance = agent.reads.sensitivity
    copies = (as_read_with(clearance, memory) for memory in memories if clearance_needed(memory) <= clearance)
    return [memory for memory in copies if agent.reads.allows(memory)]


def sources_of(brief: Brief, agent: Agent, finding: Finding, *, only: Container[str] | None = None) -> list[SourceText]:
    """What `agent` could read: the documents, what its tools fetched, and its memories, best first."""
    documents, recalled = [*brief.task.documents, *finding.sources], [*brief.memories, *finding.memories]
    if only is not None:
        documents = [document for document in documents if document.id in only]
        recalled = [memory for memory in recalled if memory.id in only]
    memories = {memory.id: memory for memory in readable(agent, recalled)}
    return [
        *map(_shared, documents),
        *(
            SourceText(memory.id, memory.author, memory.text, trust_level(memory.source), memory)
            for memory in memories.values()
            # Veche's own episodes would let yesterday's answer vouch for today's.
            if not (memory.kind == KIND_EPISODE and memory.task_id)
        ),
    ]


def _shared(document: Document) -> SourceText:
    """Steps that run at the same time split a document once between them. It is gone with the last of them."""
    fields = document.id, document.title, document.text, trust_level(document.source)
    return _IN_USE.setdefault(fields, SourceText(*fields))
