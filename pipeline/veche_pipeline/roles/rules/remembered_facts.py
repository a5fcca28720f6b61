"""What a decided task leaves for later ones, by its team's `remember` rules."""

from collections.abc import Iterable

from veche_pipeline.core.callers import as_sent
from veche_pipeline.memory.memories import Decision
from veche_pipeline.memory.store.records import REMEMBERED_PREFIX
from veche_pipeline.roles.rules.deciding import renamed, subject_of
from veche_pipeline.teams.team import Team
from veche_schemas.v1.envelope_pb2 import Brief, Outcome
from veche_schemas.v1.memory_pb2 import DecisionOrigin
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED

# A task that abstains on its question still gives the rules' output, and a service acts on that.
_DECIDED = (STATUS_ANSWERED, STATUS_ABSTAINED)


def add_remembered(
    outcome: Outcome, decision: Decision, brief: Brief, team: Team, *, also_used: Iterable[str] = ()
) -> Outcome:
    """Gives the outcome one record with all the facts, if its result decides the task and there are any.

    Another decision's fact counts as used only if a name or a value comes from it. If it counted for merely being in a
    sum, erasing one claimant would erase what everyone after them was paid.
    """
    facts, sources = decision.verdict.remembered
    if not facts or outcome.result.status not in _DECIDED:
        return outcome
    task, subject = brief.task, subject_of(brief, team)
    # Each user's key has its own space of ids, so two users' tasks must not become one individual.
    prefix = task.id.removesuffix(as_sent(task, task.id))
    facts = renamed(facts, subject, prefix + as_sent(task, subject)) if prefix else facts
    used = {id_ for id_ in decision.memory_ids if not id_.startswith(REMEMBERED_PREFIX)}.union(sources, also_used)
    origin = DecisionOrigin(user=task.user, project=task.project, session=task.session, memory_ids=sorted(used))
    outcome.remembered.add(tenant=task.tenant, facts=facts, derived_from=sources, decision=origin)
    return outcome
