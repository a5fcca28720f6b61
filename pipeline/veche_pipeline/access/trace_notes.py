"""What a person who reads a trace needs beside what the task stored: its reasons in words, and what came after it."""

from veche_pipeline.access.sql import SQL
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.roles.rules.deciding import subject_of
from veche_pipeline.roles.rules.explanations import explanations
from veche_schemas.v1.trace_pb2 import StandingFeedback, Trace


async def annotate(trace: Trace, pool: Pool, teams: TeamVersions) -> None:
    """Leaves a trace without content as it is, such as that of an erased task."""
    if not trace.HasField("brief"):
        return
    task, team = trace.brief.task, await teams.of(trace.brief)
    trace.subject = subject_of(trace.brief, team)
    trace.explanations.extend(explanations(trace.result, trace.brief, team))
    if later := await pool.fetchrow(SQL["after_task"], task.tenant, task.id):
        trace.followed_by = later["followed_by"] or ""
        if later["given_at"]:
            given = {column: later[column] for column in ("correct", "given_at", "actor")}
            trace.feedback.CopyFrom(StandingFeedback(**given))
