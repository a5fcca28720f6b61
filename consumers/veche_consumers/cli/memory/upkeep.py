"""`veche memory maintain` and `reindex`."""

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import TeamName, open_session
from veche_consumers.cli.output import AsJson, out, plain, print_json, progress

_CHORES = {"expire": "expired", "fade": "faded", "consolidate": "consolidated", "delete": "deleted"}


async def maintain(*, team: TeamName = None, json: AsJson = False) -> int:
    """Apply expiry, decay, consolidation and retention now. Workers do so every hour."""
    async with open_session(team) as session:
        done = await session.memory.maintenance.keep_up(session.team)
    counts = {outcome: done[chore] for chore, outcome in _CHORES.items()}
    if json:
        print_json(counts)
    else:
        out.print(f"Memories: {display.tally(counts)}." if done.total() else "Nothing was due.")
    return 0


async def reindex(*, json: AsJson = False) -> int:
    """Move every memory to the embedder in the settings, and rebuild the index from Postgres."""
    async with open_session() as session:
        job, embedder = session.memory.reindex, session.runtime.services.models.embedder.name
        total = await job.outstanding()
        with progress("Embedding", total) as advance:
            await job.run(advance)
    if json:
        print_json({"embedder": embedder, "embedded": total})
    else:
        out.print(plain(f"Embedded {display.memories(total)} anew. The index now follows {embedder}."))
    return 0
