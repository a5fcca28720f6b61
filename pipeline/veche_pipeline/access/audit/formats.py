"""Audit records as JSON Lines, which is exact, or as CSV, which is for reading in a spreadsheet."""

import asyncio
import codecs
import csv
import io
import json
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Literal

from veche_ontology.proofs import as_tree
from veche_pipeline.access.search.entries import fired_rules, proofs_in
from veche_schemas.enums import short_name
from veche_schemas.json_form import to_dict, to_json
from veche_schemas.v1.audit_pb2 import AuditRecord

Format = Literal["jsonl", "csv"]

COLUMNS = (
    *("at", "type", "id", "actor", "user", "status", "question", "answer", "output", "rules", "proofs", "quotes"),
    *("note", "follows", "team", "team_version", "release", "withheld"),
)

_CHUNK_BYTES = 2**16
_LONGEST_CELL = 32_000  # Excel holds 32,767 units of UTF-16.
_CUT = "… (cut; the JSON Lines export has it whole)"
# Where lists are separated by semicolons, a spreadsheet begins a cell after each, and after each line break.
_BEFORE_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]{0,99}+"{0,99}+[-=+@\uff0d\uff1d\uff0b\uff20])')
# It would turn these into numbers, dates or truth values: the id 007 into 7, or a version with an e into a power.
_CONVERTED = re.compile(r"\s*(?:true|false|(?=\D*\d)[\d\s.,:/%()$€£e+-]+|[a-z]{3}[-/ ]\d{1,4})\s*", re.IGNORECASE)


async def encode(records: AsyncIterator[AuditRecord], form: Format) -> AsyncIterator[bytes]:
    """In chunks, each written on a thread so that other requests go on."""
    write = _json_lines if form == "jsonl" else _csv_rows
    if form == "csv":
        yield codecs.BOM_UTF8 + _csv([COLUMNS])  # Without the mark, Excel does not read UTF-8.
    chunk: list[AuditRecord] = []
    size = 0
    async for record in records:
        chunk.append(record)
        if (size := size + record.ByteSize()) >= _CHUNK_BYTES:
            yield await asyncio.to_thread(write, chunk)
            chunk, size = [], 0
    yield await asyncio.to_thread(write, chunk)


def as_text(cell: str) -> str:
    """With an apostrophe wherever a spreadsheet would run or convert what follows."""
    cell = _BEFORE_FORMULA.sub("'", cell[: _LONGEST_CELL + 1].replace("\0", "\ufffd"))
    if len(units := cell.encode("utf-16-le")) > 2 * _LONGEST_CELL:
        return units[: 2 * _LONGEST_CELL].decode("utf-16-le", errors="ignore") + _CUT
    return f"'{cell}" if (len(cell) < 400 and _CONVERTED.fullmatch(cell)) or cell[:1].isspace() else cell


def _json_lines(records: list[AuditRecord]) -> bytes:
    return "".join(f"{to_json(record)}\n" for record in records).encode()


def _csv_rows(records: list[AuditRecord]) -> bytes:
    def row(record: AuditRecord) -> list[str]:
        cells = dict(_cells(record))
        return [record.at.ToJsonString(), *(as_text(cells.get(column, "")) for column in COLUMNS[1:])]

    return _csv(map(row, records))


def _csv(rows: Iterable[Iterable[str]]) -> bytes:
    written = io.StringIO()
    csv.writer(written, quoting=csv.QUOTE_ALL).writerows(rows)
    return written.getvalue().encode()


def _cells(record: AuditRecord) -> Iterator[tuple[str, str]]:
    for column in ("type", "id", "actor", "user", "team", "team_version", "release"):
        yield column, getattr(record, column)
    yield "withheld", "yes" * record.withheld
    match record.type:
        case "task" | "ruling":
            yield from _decision_cells(record)
        case "review":
            review = record.review
            yield from {"status": short_name(review, "status"), "answer": review.reason, "note": review.note}.items()
        case "activation":
            yield from {"status": record.activation.cause, "note": record.activation.folder}.items()
        case "erasure" if not record.withheld:
            target, receipt = record.erasure.target, record.erasure.receipt
            yield "answer", f"Memories erased: {receipt.memories}. Tasks erased: {receipt.tasks}."
            yield (
                "note",
                "the whole tenant" if target.whole_tenant else target.memory_id and f"memory {target.memory_id}",
            )


def _decision_cells(record: AuditRecord) -> Iterator[tuple[str, str]]:
    task, result = record.task, record.result
    yield "status", short_name(record, "status") if record.status else "running"
    yield "question", task.question or "\n".join(task.ask)
    yield "answer", result.answer or result.error.message
    yield "output", json.dumps(to_dict(result.output), ensure_ascii=False, sort_keys=True) if result.output else ""
    yield "rules", "\n".join(fired_rules(result))
    yield "proofs", "\n\n".join(dict.fromkeys(map(as_tree, proofs_in(result))))
    quoted = (evidence for claim in result.claims for evidence in claim.evidence if evidence.quote)
    yield "quotes", "\n".join(dict.fromkeys(f"“{each.quote}” ({each.location or each.ref})" for each in quoted))
    ending = result.cancelled_by and f"Cancelled by {result.cancelled_by}"
    yield "note", "\n".join(filter(None, [*(document.text for document in task.documents), ending]))
    yield "follows", task.follows
