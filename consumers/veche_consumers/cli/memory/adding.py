"""`veche memory add`."""

import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.documents import add_documents, documents_at, is_document
from veche_consumers.cli.memory.files import ReadRecord, read_memories
from veche_consumers.cli.memory.session import Session, TeamName, User, open_session
from veche_consumers.cli.output import AsJson, InputFile, describe, err, out, plain, print_json, progress
from veche_pipeline.memory.write.batch import refusal
from veche_pipeline.teams.memory_policy import KindName, SourceName
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_pb2 import (
    MEMORY_STATUS_ACTIVE,
    Memory,
    Receipt,
)

_SHOWN = 40
_AT_ONCE = 2048


async def add(
    file: InputFile,
    /,
    *,
    tenant: str | None = None,
    user: User = None,
    project: User = None,
    kind: KindName | None = None,
    source: SourceName | None = None,
    public: bool = False,
    name: User = None,
    edition: User = None,
    team: TeamName = None,
    json: AsJson = False,
) -> int:
    """Propose memories to the write policy, and show what became of each.

    Parameters
    ----------
    file
        JSON Lines (`-` for standard input), CSV, a document (Markdown, text, HTML, Word or PDF) or a folder of
        documents. Adding a document again withdraws what it no longer says.
    tenant
        For records that name none.
    user
        For records that name none.
    project
        For records that name none.
    kind
        For records that name none. For documents it is `fact`.
    source
        For records that name none. For documents it is `operator`.
    public
        Declare a document, or records that name no sensitivity, public. An operator's contact details are then not
        masked.
    name
        The document's name, so that a new edition replaces the old from any path. By default, its path.
    edition
        What to call this edition of the document. By default they are numbered.
    """
    given = {"tenant": tenant, "user": user, "project": project, "kind": kind, "source": source}
    defaults = {field: value for field, value in given.items() if value}
    if public:
        defaults["sensitivity"] = "public"
    if is_document(file):
        receipts = await _add_documents(file, defaults, team=team, name=name, edition=edition or "", as_json=json)
    elif name or edition:
        raise CannotStart(f"--name and --edition are for documents, and {file} is a file of records.")
    else:
        records = read_memories(file, defaults)
        async with open_session(team) as session:
            receipts = await _write(session, records, as_json=json)
        if not json:
            _draw(receipts, 0)
    return int(any(receipt.HasField("error") for receipt in receipts))


async def _add_documents(
    path: Path, defaults: dict[str, str], *, team: str | None, name: str | None, edition: str, as_json: bool
) -> list[Receipt]:
    if "tenant" not in defaults:
        raise CannotStart("Documents do not say whose they are. Add --tenant.")
    template, files = from_dict({"kind": "fact", "source": "operator"} | defaults, Memory), documents_at(path)
    documents = []
    async with open_session(team) as session:
        async for document in add_documents(session, path, files, template, name=name, edition=edition):
            documents.append(document)
            for receipt in document.receipts if as_json else ():
                print_json(receipt)
    receipts = [receipt for document in documents for receipt in document.receipts]
    if not as_json:
        _draw(receipts, sum(document.withdrawn for document in documents))
    if not as_json and files == [path] and documents[0].edition:
        out.print(plain(f"Edition {documents[0].edition} of {name or path.name} is in force."))
    return receipts


async def _write(session: Session, records: Sequence[ReadRecord], *, as_json: bool) -> list[Receipt]:
    receipts = []
    sent_at = session.runtime.clock()
    with progress("Adding", len(records)) as advance:
        for start in range(0, len(records), _AT_ONCE):
            page = records[start : start + _AT_ONCE]
            readable = [_as_sent(record.memory) for record in page if not record.error]
            written = iter(
                await session.memory.writer.add(readable, team=session.team, sent_at=sent_at, progress=advance)
            )
            for record in page:
                receipt = (
                    refusal(record.memory.id, describe(record.error), record.error) if record.error else next(written)
                )
                if receipt.HasField("error"):
                    receipt.error.line = record.line
                if as_json:
                    print_json(receipt)
                receipts.append(receipt)
    return receipts


def _as_sent(memory: Memory) -> Memory:
    memory.id = memory.id or secrets.token_hex(6)
    memory.ClearField("task_id")
    return memory


def _draw(receipts: Sequence[Receipt], outdated: int) -> None:
    """Of a long run, only what needs a look, errors first."""
    shown = list(receipts)
    if len(shown) > _SHOWN:
        shown = sorted((r for r in shown if r.status != MEMORY_STATUS_ACTIVE), key=lambda r: not r.HasField("error"))
    if shown:
        out.print(display.receipts_table(shown[:_SHOWN]))
    if len(shown) > _SHOWN:
        err.print(f"… and {len(shown) - _SHOWN:,} more that are not active. --json lists every one.", style="dim")
    counts = Counter(map(display.status_name, receipts))
    summary = ": ".join(filter(None, [display.count(len(receipts), "record"), display.tally(counts)]))
    out.print(summary + (f". Retired {display.count(outdated, 'old passage')}." if outdated else "."), style="bold")
    if counts["pending"]:
        err.print("`veche memory review` shows what waits.", style="dim")
