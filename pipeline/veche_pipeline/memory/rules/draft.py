"""A tenant's triples with one edit's uncommitted changes. Readers have their own view, and never see these."""

from collections.abc import Sequence

from veche_pipeline.memory.rules.standing import ScopeFacts, StandingView
from veche_pipeline.memory.store.heads import Head, read_heads
from veche_pipeline.memory.store.log import Edit
from veche_pipeline.memory.store.rows import Place
from veche_pipeline.memory.store.scopes import scope_of, scopes_open_to, thread_of
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.task_pb2 import Task


class FactsDraft:
    def __init__(self, edit: Edit, view: StandingView) -> None:
        self.edit = edit
        self.view = view
        self._scopes: dict[str, ScopeFacts] = {}
        self._applied: dict[str, int] = {}

    async def load(self, readers: Sequence[Task | Memory]) -> list[Head]:
        """Brings the scopes of many readers level with the log at once. Returns the head of each."""
        heads = await read_heads(self.edit.connection, readers)
        for reader, head in zip(readers, heads, strict=True):
            if new := [scope for scope in scopes_open_to(reader) if scope not in self._scopes]:
                followed = await self.view.facts_for(self.edit.connection, head, self.edit.now)
                self._scopes |= {scope: followed.get(scope) or self.view.of_scope(scope) for scope in new}
                self._applied |= dict.fromkeys(new, 0)
        return heads

    async def facts_for(self, reader: Task | Memory) -> dict[str, ScopeFacts]:
        scopes = scopes_open_to(reader)
        if any(scope not in self._scopes for scope in scopes):
            await self.load([reader])
        for scope in scopes:
            for entry in self.edit.changed_triples[self._applied[scope] :]:
                if scope_of(entry.memory) == scope:
                    self._scopes[scope].set(Place(thread_of(entry.memory), entry.position), entry.memory)
            self._applied[scope] = len(self.edit.changed_triples)
            self._scopes[scope].expire(self.edit.now)
        return {scope: self._scopes[scope] for scope in scopes}
