"""Adds a document, or a folder of them, for `veche memory add`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path

from veche_consumers.cli.memory.session import Session, raise_failure
from veche_consumers.cli.memory.spreadsheets import SPREADSHEETS
from veche_consumers.cli.output import err, plain, progress
from veche_pipeline.documents.formats.conversion import FORMATS, OTHER_FORMATS, Converter, check_size, format_of
from veche_pipeline.documents.formats.converted import Converted, UnreadableFile
from veche_pipeline.memory.importing import Importer
from veche_pipeline.memory.write.batch import failed
from veche_schemas.errors import CannotStart, Failure, Invalid
from veche_schemas.files import files_under
from veche_schemas.v1.api_pb2 import DocumentReceipt
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR, Memory


def is_document(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (*FORMATS, *OTHER_FORMATS)


def documents_at(path: Path) -> list[Path]:
    """Names each file of a folder that it passes over."""
    if not path.exists():
        raise CannotStart(f"{path}: No such file or directory.")
    if not path.is_dir():
        return [path]
    found = []
    for file in files_under(path):
        try:
            if file.suffix.lower() in (*SPREADSHEETS, ".jsonl"):
                raise UnreadableFile("is a file of records, and no document. Add it by itself.")
            format_of(file.name)
        except UnreadableFile as reason:
            err.print(plain(f"Passed over {file}: it {reason}"), style="yellow", soft_wrap=True)
        else:
            # Word keeps a lock file beside each document that is open.
            found += [] if file.name.startswith("~$") else [file]
    if not found:
        raise CannotStart(f"{path} holds no {', '.join(FORMATS)} file.")
    return found


async def add_documents(
    session: Session, path: Path, files: list[Path], template: Memory, *, name: str | None, edition: str
) -> AsyncIterator[DocumentReceipt]:
    """One receipt for each file. A folder's last one counts the passages of the files that it no longer holds."""

    async def execute(command: MemoryCommand) -> MemoryEvent:
        raise_failure(event := await session.execute(command, by=None))
        return event

    importer = Importer(session.runtime.pool, execute, template, SOURCE_OPERATOR, session.team.config.memory)
    root = await asyncio.to_thread(path.resolve)
    names = []
    with closing(Converter()) as converter, progress("Adding", len(files)) as advance:
        for file in files:
            within = file.relative_to(path)
            reference = (root / within).as_uri()
            names.append(reference if not name else f"{name}/{within.as_posix()}" if within.parts else name)
            try:
                content = await asyncio.to_thread(_read, converter, file)
                receipt = await importer.add(content, name=names[-1], reference=reference, edition=edition)
            except (UnreadableFile, Failure) as reason:
                cause = f"{file}: {reason}" if isinstance(reason, Failure) else f"{file} {reason}"
                receipt = DocumentReceipt(receipts=[failed("", Invalid(cause.encode(errors="replace").decode()))])
            if pages := ", ".join(map(str, receipt.unread_pages)):
                err.print(plain(f"{file}: these pages are pictures, and were not read: {pages}."), style="yellow")
            advance(1)
            yield receipt
    if files != [path]:
        yield DocumentReceipt(withdrawn=await importer.withdraw_missing(f"{name or root.as_uri()}/", set(names)))


def _read(converter: Converter, file: Path) -> Converted:
    format_ = format_of(file.name)
    try:
        check_size(file.stat().st_size)
        return converter.convert(file.read_bytes(), format_)
    except OSError as error:
        raise UnreadableFile(f"could not be opened: {error.strerror}.") from error
