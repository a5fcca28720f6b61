"""How often each of a team's rules had a part in a result."""

from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.access.search.periods import Period, position_of
from veche_pipeline.access.search.sql import SQL
from veche_pipeline.access.search.terms import Terms
from veche_pipeline.core.callers import Caller
from veche_pipeline.teams.team import Team
from veche_schemas.v1.api_pb2 import RIGHT_READ, RuleCount, RuleCounts


async def rule_counts(index: SearchIndex, caller: Caller, team: Team, period: Period) -> RuleCounts:
    """Over the tasks whose results the caller may read, under any of the team's versions."""
    caller.require(RIGHT_READ)
    terms = Terms(caller.tenant, "task")
    terms.add("team", team.served_as)
    if caller.user:
        terms.add("user", caller.user)
    is_level = await index.catch_up(caller.tenant, "task")
    bounds = position_of(period.start), position_of(period.end)
    rows = await index.pool.fetch(SQL["rule_counts"], caller.tenant, *bounds, terms.as_query(), caller.clearance)
    counts = dict.fromkeys(team.ontology.rule_names, 0) | {row["rule"]: row["tasks"] for row in rows}
    found = RuleCounts(tasks=counts.pop(None, 0), indexing=not is_level)
    by_frequency = sorted(counts, key=lambda rule: (-counts[rule], rule))
    found.rules.extend(RuleCount(rule=rule, tasks=counts[rule]) for rule in by_frequency)
    return found
