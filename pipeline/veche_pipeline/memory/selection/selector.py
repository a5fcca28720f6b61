"""From a task to its context."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from cachetools import LRUCache

from veche_pipeline.core import metrics
from veche_pipeline.core.batching import Batcher
from veche_pipeline.memory.index.contract import NOT_ENGLISH, Search, gram_terms, salt_of, term_number
from veche_pipeline.memory.index.view import IndexView
from veche_pipeline.memory.rules.standing import ScopeFacts
from veche_pipeline.memory.selection.blocks import Block, HotMemories
from veche_pipeline.memory.selection.candidates import Candidates, Permission
from veche_pipeline.memory.selection.context import Selection, assemble
from veche_pipeline.memory.selection.in_time import Window, search_in_time
from veche_pipeline.memory.selection.links import follow_links, put_newer_first
from veche_pipeline.memory.selection.other_languages import MultilingualSearch, needs_multilingual, with_word_forms
from veche_pipeline.memory.selection.question import Question
from veche_pipeline.memory.selection.ranking import rank
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.records import expiry
from veche_pipeline.memory.store.rows import Floats, Place
from veche_pipeline.memory.store.scopes import digest
from veche_pipeline.models.small.catalog import ENGLISH
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.errors import CannotStart, Unavailable
from veche_schemas.v1.task_pb2 import Task

_HITS = 32
_NEAR_HITS = 8
_EMBEDDINGS = 4096
_QUESTIONS_AT_ONCE = 64
_HIT, _MISS = metrics.CACHE.labels("embeddings", "hit"), metrics.CACHE.labels("embeddings", "miss")


@dataclass(frozen=True, slots=True)
class SelectionRequest:
    task: Task
    head: Head
    standing_facts: Mapping[str, ScopeFacts]
    permission: Permission
    policy: MemoryPolicy
    limit: int
    # None reads the head.
    revision: int | None
    sent_at: datetime | None = None

    @property
    def past(self) -> int | None:
        """The revision, if the reader's scopes have changed since."""
        changed = self.revision is not None and self.revision < max(self.head.scopes.values())
        return self.revision if changed else None


class Selector:
    def __init__(self, index: IndexView, hot: HotMemories, models: SmallModels) -> None:
        self._index = index
        self._hot = hot
        self._models = models
        self._embeddings: LRUCache[bytes, Floats] = LRUCache(_EMBEDDINGS)
        self._multilingual = MultilingualSearch()
        # Questions that are embedded together are ranked in one run, which finds the processor's caches warm.
        self._embed_together = Batcher(self._embed_all, most=_QUESTIONS_AT_ONCE, shared=(Unavailable, CannotStart))

    async def select(self, request: SelectionRequest) -> Selection:
        """Raises Failure if the constraints do not fit."""
        permission, ranked = request.permission, []
        if found := await self.candidates(request):
            ranked = rank(*found, permission, request.policy, request.limit)
        standing_facts = request.standing_facts.values()
        if standing_facts:
            follow_links(request.task, ranked, standing_facts, permission)
        put_newer_first(ranked, permission)
        constraints = [memory for scope_facts in standing_facts for memory in scope_facts.constraints.values()]
        revision = request.head.revision if request.revision is None else request.revision
        return assemble(
            constraints, ranked, permission, limit=request.limit, tokens=request.policy.tokens, revision=revision
        )

    async def candidates(self, request: SelectionRequest) -> tuple[Question, Candidates] | None:
        """The hits of a search with their neighbours. A reader whose scopes hold nothing costs no search."""
        if not (request.head.scopes and request.task.question.strip() and request.limit):
            return None
        embedder = self._models.embedder.name
        request.head.store.require(embedder)
        vector = await self._embed(request.task)
        sent_at = request.sent_at or datetime.fromtimestamp(request.permission.now, UTC)
        question = Question.parse(
            request.task.question,
            vector,
            sent_on=sent_at.date(),
            embedder_knows_only_english=embedder == ENGLISH.repository,
            word_table=await self._models.word_table(),
        )
        search = await self._search_for(request, question)
        places, blocks = await self._find(request, search)
        found = _laid_out(question, blocks, request.permission)
        is_needed = needs_multilingual(*found) if found else not question.understood
        if is_needed and (model := await self._models.multilingual()):
            near, cosines = await self._multilingual.cosines(
                question, request.task.tenant, search, partial(self._find, request), request.permission, model
            )
            question, places = replace(question, multilingual_cosines=cosines), [*places, *near]
            found = _laid_out(question, await self._blocks(places, request), request.permission)
        return found and await self._in_time(request, search, places, *found)

    async def _in_time(
        self, request: SelectionRequest, search: Search, places: list[Place], question: Question, hits: Candidates
    ) -> tuple[Question, Candidates]:
        async def also_within(window: Window, limit: int) -> Candidates:
            more, _ = await self._find(request, replace(search, period=window, limit=limit))
            places.extend(more)
            blocks = await self._blocks(places, request)
            return Candidates(blocks, question.terms, request.permission) if blocks else hits

        return question, await search_in_time(question, hits, request.permission.now, also_within)

    def forget(self, scopes: Collection[str]) -> None:
        self._hot.forget(scopes)
        self._embeddings.clear()
        self._multilingual.forget()

    async def _embed(self, task: Task) -> Floats:
        # Keyed by tenant too, or the time of an answer would tell what others have asked.
        key = digest(task.tenant, task.question)
        if (vector := self._embeddings.get(key)) is not None:
            _HIT.inc()
            return vector
        _MISS.inc()
        fresh = self._embeddings[key] = await self._embed_together(task.question)
        return fresh

    async def _embed_all(self, questions: list[str]) -> list[Floats]:
        return [row.copy() for row in await self._models.embedder.embed(questions)]

    async def _search_for(self, request: SelectionRequest, question: Question) -> Search:
        head, permission = request.head, request.permission
        changed = {} if request.past is None else await self._hot.changed_since(list(head.scopes), request.past)
        allowed = {place for place, then in changed.items() if then and not permission.objection(then, expiry(then))}
        salt = salt_of(request.task.tenant)
        terms = [term for forms in question.terms for term in forms]
        terms += [NOT_ENGLISH] if question.english else gram_terms(terms)
        return Search(
            scopes=list(head.scopes),
            dense=question.vector,
            trust_dense=question.understood,
            terms=sorted({term_number(term, salt) for term in terms}),
            period=None,
            clearance=permission.clearance,
            kinds=permission.kinds,
            now=permission.now,
            limit=max(_HITS, 2 * request.limit),
            near_limit=_NEAR_HITS,
            include=list(allowed),
            exclude=list(changed.keys() - allowed),
        )

    async def _find(self, request: SelectionRequest, search: Search) -> tuple[list[Place], list[Block]]:
        index = await self._index.caught_up(request.head.store.generation, request.head.scopes)
        found, near = await index.search(search)
        return found + near, await self._blocks(found + near, request)

    async def _blocks(self, places: Sequence[Place], request: SelectionRequest) -> list[Block]:
        if request.past is None:
            return await self._hot.around(places, request.head.scopes)
        return await self._hot.around_as_of(places, list(request.head.scopes), request.past)


def _laid_out(question: Question, blocks: list[Block], permission: Permission) -> tuple[Question, Candidates] | None:
    question = with_word_forms(question, blocks)
    return (question, Candidates(blocks, question.terms, permission)) if blocks else None
