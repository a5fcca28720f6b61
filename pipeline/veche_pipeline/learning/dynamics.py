"""Three measures of how a team has settled, read off its latest lessons."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from veche_pipeline.database.pool import Pool
from veche_pipeline.learning.sql import SQL
from veche_schemas.v1.learning_pb2 import Procedure


class LessonSummary(NamedTuple):
    """What the measures need of one lesson."""

    number: int
    tenant: str
    type: str
    good: bool
    path: list[str]
    cited: list[str]
    cited_by: list[str]
    model_calls: int
    reused: bool


class PlanRecord(NamedTuple):
    type: str
    procedure: Procedure
    uses: int
    reuses: int
    passes: int
    model_calls: float
    cost: float


async def plan_records(pool: Pool, tenant: str, *, most: int, team: str) -> list[PlanRecord]:
    """The most used first."""
    rows = await pool.fetch(SQL["procedures"], tenant, most, team)
    return [PlanRecord(type_, Procedure.FromString(plan), *counts) for type_, plan, *counts in rows]


async def latest_lessons(pool: Pool, *, tenant: str | None, most: int, team: str | None = None) -> list[LessonSummary]:
    """Oldest first. Without a tenant, those of all."""
    return [LessonSummary(*row) for row in await pool.fetch(SQL["latest_lessons"], tenant, most, team)]


def path_convergence(lessons: Sequence[LessonSummary]) -> float:
    """The chance that two tasks of one type went through the same specialists in the same order. 0 without a pair."""
    by_type: defaultdict[tuple[str, str], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for lesson in lessons:
        by_type[lesson.tenant, lesson.type][tuple(lesson.path)] += 1
    pairs = sum(math.comb(paths.total(), 2) for paths in by_type.values())
    alike = sum(math.comb(count, 2) for paths in by_type.values() for count in paths.values())
    return alike / pairs if pairs else 0


def specialisation(lessons: Sequence[LessonSummary]) -> float:
    """How much a task's type says of who works on it: their mutual information, as a share of the most it could be."""
    work = [((lesson.tenant, lesson.type), agent) for lesson in lessons for agent in lesson.path]
    types, agents = _entropy(type_ for type_, _ in work), _entropy(agent for _, agent in work)
    return min(max((types + agents - _entropy(work)) / min(types, agents), 0), 1) if types and agents else 0


def shares_of_work(lessons: Sequence[LessonSummary]) -> Counter[tuple[str, str]]:
    """Pieces of work, by task type and specialist."""
    return Counter((lesson.type, agent) for lesson in lessons for agent in lesson.path)


def references(lessons: Sequence[LessonSummary]) -> Counter[tuple[str, str]]:
    """Citations, by memory and specialist."""
    return Counter(pair for lesson in lessons for pair in zip(lesson.cited, lesson.cited_by, strict=True))


def _entropy(values: Iterable[Hashable]) -> float:
    counts = Counter(values)
    shares = [count / total for total in [counts.total()] for count in counts.values()]
    return -sum(share * math.log(share) for share in shares)
