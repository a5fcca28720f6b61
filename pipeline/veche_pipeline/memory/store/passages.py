"""Finds the memories that are passages of a document."""

from pathlib import Path

from veche_pipeline.core.names import LONGEST_NAME
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.memory.store.log import Edit, Entry
from veche_pipeline.memory.store.scopes import scope_of, thread_of
from veche_schemas.v1.memory_pb2 import Memory

SQL = statements(Path(__file__).with_suffix(".sql"))


def thread_name(document: str) -> str:
    """A document is a thread, so that a hit brings up its neighbours."""
    return f"document:{document}"[-LONGEST_NAME:].strip()


def document_of(memory: Memory) -> str:
    """Empty for a memory that is no passage. One stored before passages had an origin is known by its file."""
    is_from_file = memory.source_ref.startswith("file://") and memory.thread == memory.source_ref[-LONGEST_NAME:]
    return memory.origin.document or (memory.source_ref if is_from_file else "")


async def passages_of_document(pool: Pool, scope: Memory, document: str) -> list[Memory]:
    """In every status, by their last change."""
    rows = await pool.fetch(SQL["in_threads"], _threads(scope, document))
    return [memory for row in rows if document_of(memory := Memory.FromString(row["body"])) == document]


async def entries_of_document(edit: Edit, scope: Memory, document: str) -> list[Entry]:
    entries = await edit.fetch(SQL["in_threads"], _threads(scope, document))
    return [entry for entry in entries if document_of(entry.memory) == document]


async def passages_under(pool: Pool, scope: Memory, prefix: str) -> dict[str, list[Memory]]:
    """By document, for those whose name begins with `prefix`. This reads the whole scope."""
    found: dict[str, list[Memory]] = {}
    for row in await pool.fetch(SQL["holding"], scope_of(scope), prefix.encode()):
        if (document := document_of(memory := Memory.FromString(row["body"]))).startswith(prefix):
            found.setdefault(document, []).append(memory)
    return found


def _threads(scope: Memory, document: str) -> list[int]:
    return [
        thread_of(Memory(tenant=scope.tenant, user=scope.user, project=scope.project, thread=thread))
        for thread in (thread_name(document), document[-LONGEST_NAME:])
    ]
