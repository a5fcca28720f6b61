"""`veche memory search`."""

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import Tenant, User
from veche_consumers.cli.output import AsJson, err, out, print_json
from veche_consumers.cli.search_options import Most, open_index
from veche_pipeline.access import memory_pages
from veche_pipeline.access.memory_pages import MemoryFilter, StatusName
from veche_pipeline.core.callers import Caller


async def search(
    *words: str,
    tenant: Tenant,
    key: str | None = None,
    document: str | None = None,
    user: User = None,
    project: str | None = None,
    session: str | None = None,
    status: StatusName = "active",
    limit: Most = 50,
    json: AsJson = False,
) -> int:
    """Find memories by their words, key, scope or document, last changed first.

    Parameters
    ----------
    words
        Words that a memory must all have, in its id, key, tags, text or triples.
    key
        Only those with this key.
    document
        Only this document's passages.
    user
        Only this user's own.
    project
        Only this project's.
    session
        Only this session's.
    status
        Only this status.
    """
    wanted = MemoryFilter(" ".join(words), key or "", "", document or "", user, project, session, status)
    async with open_index(tenant, "memory") as index:
        page = await memory_pages.recent(index, Caller(tenant), wanted, after=None, limit=limit)
    if json:
        for memory in page.memories:
            print_json(memory)
    elif page.memories:
        out.print(display.memories_table(page.memories, with_status=status == "any"))
    else:
        out.print("No memory matches.")
    if page.next:
        err.print(f"These are the latest {limit:,}. See --limit.", style="dim")
    return 0
