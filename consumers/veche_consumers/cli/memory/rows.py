"""`veche memory add --input`: a file of a table's rows or changes."""

from collections.abc import AsyncIterator
from pathlib import Path

from veche_consumers.cli.events import chosen_input
from veche_consumers.cli.memory.session import Session
from veche_consumers.cli.memory.summary import Summary
from veche_consumers.cli.output import err, progress
from veche_pipeline.access.search.periods import moment_of
from veche_pipeline.formats.event_files import read_events
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.memory.changes.stream import PAGE
from veche_pipeline.teams.inputs.mapping import Input
from veche_schemas.v1.memory_pb2 import (
    MEMORY_STATUS_ACTIVE,
    MEMORY_STATUS_DUPLICATE,
    MEMORY_STATUS_REFUSED,
    MEMORY_STATUS_SUPERSEDED,
)


async def add_rows(session: Session, path: Path, name: str, *, as_of: str | None, as_json: bool) -> int:
    """Each page is durable before the next is read, and adding the file again finishes a run that was cut short."""
    input_ = chosen_input(session.team, name, into="memory")
    summary = Summary(as_json=as_json, usual=(MEMORY_STATUS_ACTIVE, MEMORY_STATUS_DUPLICATE, MEMORY_STATUS_SUPERSEDED))
    if as_of and input_.config.format == "debezium":
        err.print("Debezium's events say when they were made, and --as-of does not overrule that.")
    changes, registry = session.memory.changes, session.runtime.registry
    with progress("Adding", None) as advance:
        async for page in _pages(session, path, input_, as_of):
            receipts = await changes.apply(page, team=session.team, name=name, registry=registry)
            for event, receipt in zip(page, receipts, strict=True):
                if receipt.HasField("error"):
                    receipt.error.line = event.offset or 0
                elif receipt.status == MEMORY_STATUS_REFUSED and not as_json:
                    receipt.reason = f"line {event.offset}: {receipt.reason}"  # Its id does not say which row it is.
                summary.add(receipt)
            advance(len(page))
    return summary.finish()


async def _pages(session: Session, path: Path, input_: Input, as_of: str | None) -> AsyncIterator[list[ChangeEvent]]:
    sent_ms = int(1000 * session.runtime.clock().timestamp())
    as_of_ms = _as_of_ms(as_of, now_ms=sent_ms)
    source = "standard input" if str(path) == "-" else path.name.encode(errors="replace").decode()
    page: list[ChangeEvent] = []
    async for line, read in read_events(path, input_.decoder, session.runtime.registry):
        page.append(ChangeEvent(read, sent_ms, source, line, as_of_ms=as_of_ms))
        if len(page) == PAGE:
            yield page
            page = []
    yield page


def _as_of_ms(written: str | None, *, now_ms: int) -> int:
    if written is None:
        return 0
    return now_ms if written == "now" else int(1000 * moment_of(written, "--as-of").timestamp())
