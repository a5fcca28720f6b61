"""The auditor settles the pending memories that evidence or the rules can settle, and flags likely conflicts."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from veche_pipeline.core.trust import trust_level
from veche_pipeline.database.pool import statements
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import check_support
from veche_pipeline.memory.review import model_keys
from veche_pipeline.memory.review.corroboration import corroborating
from veche_pipeline.memory.review.decisions import vouch
from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.rules.clashes import Clashes
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.log import Edit, Entry, Log
from veche_pipeline.memory.store.masking import is_masked
from veche_pipeline.memory.store.reasons import ChangeReason, Why, named, stored_reason
from veche_pipeline.memory.store.records import expiry, observed_by
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.conflicts import AUDITOR, ConflictResolver
from veche_pipeline.memory.write.write_policy import ACTIVE, PENDING
from veche_pipeline.models.small.pairs import CONTRADICTION, Nli
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.references import are_about_different_things
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, KIND_FACT, MEMORY_STATUS_RETRACTED, SOURCE_USER, Change, Memory
from veche_schemas.v1.result_pb2 import VERDICT_CONTRADICTED

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
log = structlog.get_logger()

_LONGEST_RUN = timedelta(seconds=20)  # A slow model must not hold up the upkeep that shares this chore.
_SURE = 0.9
_MOST_GUESSES = 3
_LONGEST_STATEMENT = 400


@dataclass(frozen=True)
class Auditor:
    log: Log
    clashes: Clashes
    nli: Nli | None
    # The active memories that bear on this one and that its readers may read.
    related: Callable[[Memory, Team], Awaitable[Sequence[Memory]]]
    same_key: model_keys.SameKey | None = None

    async def run(self, team: Team, *, limit: int, tenant: str | None = None) -> tuple[int, list[Change]]:
        """Looks at up to `limit` memories, each once. Returns how many, and what it recorded.

        Each is judged under the team that it was written for, and `team` stands in for its namesake.
        """
        await (teams := self.clashes.teams).refresh()
        wants_keys = any(each.config.memory.model_keys for each in (team, *teams.by_name.values()))
        has_judge = self.nli is not None or bool(self.same_key and wants_keys)
        rows = await self.log.pool.fetch(SQL["next"], tenant, limit, has_judge)
        changes, began = [], self.log.clock()
        for done, memory in enumerate(Memory.FromString(row["body"]) for row in rows):
            own = teams.writer_of(memory, otherwise=team)
            if memory.status == PENDING:
                changes += await self._audit(memory, own)
            elif self.log.clock() - began > _LONGEST_RUN or (keyed := await self._key(memory, own)) is None:
                return done, changes
            else:
                changes += keyed + await self._guess_conflicts(memory, own)
            await self.log.pool.execute(SQL["done"], memory.tenant, memory.id, memory.status)
        return len(rows), changes

    async def reopen(self, tenant: str) -> None:
        """Lets it look at the tenant's pending memories again, since new evidence may have come."""
        await self.log.pool.execute(SQL["reopen"], tenant)

    async def _audit(self, memory: Memory, team: Team) -> list[Change]:
        evidence, finding = await self._cross_check(memory, team)
        may_approve = _may_approve(memory, team) and not self.clashes.teams.other_readers(memory, team)
        async with self.log.edit(memory.tenant) as edit:
            if not (entries := await _unchanged(edit, [memory, *evidence])):
                return []
            entry = entries[0]
            conflicts = ConflictResolver(edit, self.clashes, team)
            await conflicts.load([entry])
            if objection := await _against_the_rules(conflicts, entry):
                edit.retire(entry, MEMORY_STATUS_RETRACTED, objection, actor=AUDITOR)
            elif finding and evidence and may_approve and await _is_unopposed(conflicts, entry):
                await _approve(conflicts, entry, evidence, finding)
            elif finding and finding.text not in memory.standing.reason:
                reason = stored_reason(memory.standing.reason, memory.standing.mentions)
                edit.record(entry, PENDING, reason + " " + finding, actor=AUDITOR)
            else:
                return []
        return [entry.memory.standing]

    async def _cross_check(self, memory: Memory, team: Team) -> tuple[list[Memory], ChangeReason | None]:
        """The independent memories that surely bear it out, and a sentence on what was found."""
        independent = [other for other in await self.related(memory, team) if _is_independent(other, of=memory)]
        if evidence := await corroborating(memory, independent, self.nli):
            return evidence, "It is borne out by " + named(*(other.id for other in evidence)) + "."
        comparable = [other for other in independent if not are_about_different_things(memory.text, other.text)]
        sources = [SourceText(other.id, other.author, other.text, memory=other) for other in comparable]
        support = await check_support(memory.text, sources, self.nli)
        if support.verdict != VERDICT_CONTRADICTED:
            return [], None
        return [], "It seems to be contradicted by " + named(*dict.fromkeys(s.ref for s, _ in support.places)) + "."

    async def _key(self, memory: Memory, team: Team) -> list[Change] | None:
        """None while the model is away, which leaves the memory for a later run."""
        policy, now, pool = team.config.memory, self.log.clock(), self.log.pool
        if not (self.same_key and model_keys.may_be_keyed(memory, policy, now)):
            return []
        related = await self.related(memory, team)
        earlier = [other for other in related if model_keys.may_replace(memory, other, policy, now)]
        if not (earlier and await pool.fetchval(SQL["take"], memory.tenant, memory.id)):
            return []
        try:
            replaced = await self.same_key(memory, earlier)
        except Unavailable:
            log.warning("the model is away, so memories wait for their keys")
            await pool.execute(SQL["give_back"], memory.tenant, memory.id)
            return None
        if not replaced:
            return []
        async with self.log.edit(memory.tenant) as edit:
            entries = await _unchanged(edit, [memory, *replaced])
            # One may have been confirmed while the model thought.
            losers = [
                each for each in entries[1:] if model_keys.may_replace(entries[0].memory, each.memory, policy, now)
            ]
            return model_keys.replace(edit, entries[0], losers) if losers else []

    async def _guess_conflicts(self, memory: Memory, team: Team) -> list[Change]:
        if not self.nli or not _is_statement(memory):
            return []
        related = await self.related(memory, team)
        suspects = [other for other in related if _may_conflict(memory, other)][:_MOST_GUESSES]
        changes = []
        for other in suspects:
            odds = await self.nli.judge([(memory.text, other.text), (other.text, memory.text)])
            if odds[:, CONTRADICTION].min() > _SURE:
                async with self.log.edit(memory.tenant) as edit:
                    changes += _flag(edit, await _unchanged(edit, [memory, other]))
        return changes


async def _unchanged(edit: Edit, memories: Sequence[Memory]) -> list[Entry]:
    """Their entries, or none if one of them has changed its status while we looked."""
    entries = await edit.find_all(memories[0].tenant, [memory.id for memory in memories])
    now = [(entry.memory.status, entry.memory.text) for entry in entries]
    return entries if now == [(memory.status, memory.text) for memory in memories] else []


async def _against_the_rules(conflicts: ConflictResolver, entry: Entry) -> Why | None:
    try:
        rivals = await conflicts.rivals(entry)
    except Failure:
        return "Its triples contradict the ontology."
    for rival in (rival.memory for rival in rivals):
        if trust_level(rival.source) > trust_level(entry.memory.source) and not write_policy.beats(
            entry.memory, rival, conflicts.edit.now
        ):
            return "It conflicts with " + named(rival.id) + ", which has a more trusted source."
    return None


def _may_approve(memory: Memory, team: Team) -> bool:
    """Evidence can show that something is so. It cannot show what to do, or give someone the right to speak for all."""
    policy = team.config.memory
    return (
        memory.kind in (KIND_FACT, KIND_EPISODE)
        and not (memory.source == SOURCE_USER and not memory.user)
        and not rule_facts(memory, team)
        and not write_policy.tightened(memory, policy)
        and not write_policy.is_critical(memory, policy)
    )


async def _is_unopposed(conflicts: ConflictResolver, entry: Entry) -> bool:
    """It has no rival, and all that it derives from is active."""
    inputs = entry.memory.derived_from
    parents = await conflicts.edit.find_all(entry.memory.tenant, inputs)
    return sum(parent.memory.status == ACTIVE for parent in parents) == len(inputs) and not await conflicts.rivals(
        entry
    )


async def _approve(conflicts: ConflictResolver, entry: Entry, evidence: Sequence[Memory], finding: Why) -> None:
    edit, memory = conflicts.edit, entry.memory
    # It now rests on its evidence, and goes when that goes.
    for witness in evidence:
        memory.derived_from.append(witness.id)
        if expiry(witness) < expiry(memory):
            memory.expires_at.CopyFrom(witness.expires_at)
    policy = conflicts.team.config.memory
    vouch(memory, policy, edit.now, by=min(confidence.current(witness, policy, edit.now) for witness in evidence))
    await conflicts.enter(entry, finding, actor=AUDITOR)


def _is_independent(other: Memory, *, of: Memory) -> bool:
    return (
        trust_level(other.source) >= trust_level(SOURCE_USER)
        and confidence.writer_of(other) != confidence.writer_of(of)
        and other.id not in of.derived_from
        and not other.derived_from
        and not is_masked(other)
    )


def _is_statement(memory: Memory) -> bool:
    return len(memory.text) <= _LONGEST_STATEMENT and is_english(memory.text)


def _may_conflict(memory: Memory, other: Memory) -> bool:
    """The model calls half of all unrelated pairs contradictions, so the two must begin with the same subject."""
    if other.id == memory.id or other.kind != memory.kind or other.id in memory.standing.conflicts_with:
        return False
    if (memory.user, memory.project, memory.session) != (other.user, other.project, other.session):
        return False
    if are_about_different_things(memory.text, other.text):
        return False
    mine, theirs = terms(memory.text), terms(other.text)
    alike = 2 * len(set(mine) & set(theirs)) >= min(len(mine), len(theirs))
    return alike and mine[:2] == theirs[:2] and not (memory.key and other.key) and _is_statement(other)


def _flag(edit: Edit, pair: Sequence[Entry]) -> list[Change]:
    if not pair or pair[1].memory.id in pair[0].memory.standing.conflicts_with:
        return []
    older, newer = sorted(pair, key=lambda entry: (observed_by(entry.memory, edit.now), entry.memory.standing.revision))
    older.memory.standing.flagged = True
    for entry, other, age in ((older, newer, "newer"), (newer, older, "older")):
        entry.memory.standing.conflicts_with.append(other.memory.id)
        edit.record(
            entry, ACTIVE, "It may conflict with " + named(other.memory.id) + f", which is {age}.", actor=AUDITOR
        )
    return [older.memory.standing]
