"""Freeing the locks of a process that froze in the middle of a batch."""

import structlog

from veche_pipeline.database.pool import Pool

# Such a session counts as active, so PostgreSQL's timeout for idle transactions never ends it.
_EVICT = """
SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name = 'veche' AND state = 'active'
  AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < now() - make_interval(secs => $1)
  AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')
"""

log = structlog.get_logger()


async def evict_frozen(pool: Pool, *, after_seconds: float) -> None:
    """Ends Veche's sessions that hold up another while waiting for their client, which takes that for an outage."""
    if evicted := await pool.fetchval(_EVICT, after_seconds):
        log.warning("ended the sessions of a frozen process", sessions=evicted)
