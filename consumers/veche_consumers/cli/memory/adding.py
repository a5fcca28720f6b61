"""`veche memory add`."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.documents import add_documents, documents_at, is_document
from veche_consumers.cli.memory.files import ReadRecord, read_memories
from veche_consumers.cli.memory.session import Session, TeamName, User, open_session
from veche_consumers.cli.memory.summary import Summary
from veche_consumers.cli.output import AsJson, InputFile, describe, out, plain, progress
from veche_pipeline.memory.write.batch import refusal
from veche_pipeline.teams.memory_policy import KindName, SourceName
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_pb2 import Memory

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
    input: User = None,
    as_of: User = None,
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
    input
        Read the file as the events of this input of the team, which has `into: memory`.
    as_of
        With `--input`: when a file of plain rows was made, as a date, a time or `now`. Only then does it store the
        rows that an earlier erasure covers.
    """
    given = {"tenant": tenant, "user": user, "project": project, "kind": kind, "source": source}
    defaults = {field: value for field, value in given.items() if value}
    if public:
        defaults["sensitivity"] = "public"
    if input is not None:
        others = given | {"public": public, "name": name, "edition": edition}
        if unused := [option for option, value in others.items() if value]:
            raise CannotStart(f"--{unused[0]} does not go with --input: team.yaml says how an input's rows are stored.")
        from veche_consumers.cli.memory.rows import add_rows  # It loads teams, which reading the log does without.

        async with open_session(team) as session:
            return await add_rows(session, file, input, as_of=as_of, as_json=json)
    if as_of is not None:
        raise CannotStart("--as-of needs --input.")
    if is_document(file):
        return await _add_documents(file, defaults, team=team, name=name, edition=edition or "", as_json=json)
    if name or edition:
        raise CannotStart(f"--name and --edition are for documents, and {file} is a file of records.")
    records, summary = read_memories(file, defaults), Summary(as_json=json)
    async with open_session(team) as session:
        await _write(session, records, summary)
    return summary.finish()


async def _add_documents(
    path: Path, defaults: dict[str, str], *, team: str | None, name: str | None, edition: str, as_json: bool
) -> int:
    if "tenant" not in defaults:
        raise CannotStart("Documents do not say whose they are. Add --tenant.")
    template, files = from_dict({"kind": "fact", "source": "operator"} | defaults, Memory), documents_at(path)
    documents, summary = [], Summary(as_json=as_json)
    async with open_session(team) as session:
        async for document in add_documents(session, path, files, template, name=name, edition=edition):
            documents.append(document)
            for receipt in document.receipts:
                summary.add(receipt)
    outdated = sum(document.withdrawn for document in documents)
    status = summary.finish(f"Retired {display.count(outdated, 'old passage')}." if outdated else "")
    if not as_json and files == [path] and documents[0].edition:
        out.print(plain(f"Edition {documents[0].edition} of {name or path.name} is in force."))
    return status


async def _write(session: Session, records: Sequence[ReadRecord], summary: Summary) -> None:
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
                summary.add(receipt)


def _as_sent(memory: Memory) -> Memory:
    memory.id = memory.id or secrets.token_hex(6)
    memory.ClearField("task_id")
    return memory
