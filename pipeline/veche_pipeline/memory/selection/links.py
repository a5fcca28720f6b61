"""What one memory means for another: a hop through the knowledge graph, and guessed conflicts."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from veche_pipeline.memory.rules.standing import ScopeFacts
from veche_pipeline.memory.selection.candidates import Permission
from veche_pipeline.memory.selection.ranking import ENTERING, Scored
from veche_pipeline.memory.store.records import expiry, individuals, observed_by
from veche_schemas.v1.memory_pb2 import REASON_LINKED, REASON_RELEVANT
from veche_schemas.v1.task_pb2 import Task

_SEEDS = 3
# An individual that more memories name is a hub, such as a city, and says little about any of them.
_MOST_LINKS = 8
_HOP_COST = 2.0


def follow_links(
    task: Task, ranked: list[Scored], standing_facts: Collection[ScopeFacts], permission: Permission
) -> None:
    """Adds the memories whose triples name an individual of the task or of its best memories."""
    best = sorted((each for each in ranked if each.reason == REASON_RELEVANT), key=lambda each: -each.score)[:_SEEDS]
    seeds = dict.fromkeys(sorted(individuals(task.facts)), best[0].score if best else 0.0)
    for each in best:
        seeds = dict.fromkeys(sorted(individuals(each.memory.facts)), each.score) | seeds
    known = {each.memory.id: each for each in ranked}
    for name, score in seeds.items():
        for memory in (
            memory for scope_facts in standing_facts for memory in scope_facts.naming(name, most=_MOST_LINKS)
        ):
            if permission.objection(memory, expiry(memory)):
                continue
            if memory.id not in known:
                ranked.append(known.setdefault(memory.id, Scored(memory, score - _HOP_COST, REASON_LINKED)))
            _lift(known[memory.id], score - _HOP_COST)


def put_newer_first(ranked: Iterable[Scored], permission: Permission) -> None:
    def age(each: Scored) -> tuple[datetime, int]:
        return observed_by(each.memory, datetime.fromtimestamp(permission.now, UTC)), each.memory.standing.revision

    disputed = {each.memory.id: each for each in ranked if each.memory.standing.conflicts_with}
    for older in sorted(disputed.values(), key=age):
        for newer in (disputed[id_] for id_ in older.memory.standing.conflicts_with if id_ in disputed):
            allowed = not permission.objection(newer.memory, expiry(newer.memory))
            if allowed and older.reason in ENTERING and age(newer) > age(older):
                _lift(newer, older.score + 1e-3)


def _lift(each: Scored, score: float) -> None:
    each.score = max(each.score, score)
    each.reason = each.reason if each.reason in ENTERING else REASON_LINKED
