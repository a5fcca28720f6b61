"""Reads memories from JSON Lines, CSV, and text or Markdown files."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from veche_pipeline.text import sentences
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.json_form import from_dict
from veche_schemas.records import read_objects
from veche_schemas.v1.error_pb2 import ERROR_CODE_INVALID, Error
from veche_schemas.v1.memory_pb2 import Memory

PROSE = (".md", ".markdown", ".txt")
_PASSAGE = 1000
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ \t-].*\n){1,200}?---\n")

Fields = dict[str, object]


@dataclass(frozen=True)
class Read:
    """One record. If it could not be read, `memory` holds at most its id."""

    line: int
    memory: Memory
    error: Error | None = None


def is_prose(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in PROSE


def read_memories(path: Path, defaults: Mapping[str, str]) -> list[Read]:
    """`defaults` fill the fields that a record leaves out."""
    if is_prose(path):
        records, defaults = _prose(path.resolve()), {"kind": "fact", "source": "operator", **defaults}
    else:
        records = _csv(path) if path.suffix.lower() == ".csv" else read_objects(path)
    fallback = from_dict(defaults, Memory)
    return [_read(line, record, fallback) for line, record in records]


def _read(line: int, record: Fields | Error, fallback: Memory) -> Read:
    if isinstance(record, Error):
        return Read(line, Memory(), record)
    try:
        given = from_dict(record, Memory)
    except Invalid as invalid:
        return Read(line, Memory(id=str(record.get("id") or "").encode(errors="replace").decode()), invalid.error)
    memory = Memory()
    memory.CopyFrom(fallback)
    memory.MergeFrom(given)
    return Read(line, memory)


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise CannotStart(f"{path}: {error.strerror}") from error
    if "\0" in text[:8]:
        raise CannotStart(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def _csv(path: Path) -> Iterator[tuple[int, Fields | Error]]:
    csv.field_size_limit(2**31 - 1)
    text = _text(path)
    # No field's name holds one of these, so the header tells which the spreadsheet used.
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    header: list[str] = []
    line = 1
    try:
        for row in rows:
            if any(map(str.strip, row)) and header:
                yield line, _row(header, row, line)
            elif any(map(str.strip, row)):
                header = _header(path, row)
            line = rows.line_num + 1
    except csv.Error as error:
        raise CannotStart(f"{path}, line {line}: a quote is out of place or never closed ({error}).") from error


def _header(path: Path, row: list[str]) -> list[str]:
    header = [name.strip().lower() for name in row]
    if "text" not in header:
        raise CannotStart(f"{path}: the first row must name the columns, `text` among them.")
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        raise CannotStart(f"{path}: the column `{repeated}` is there twice.")
    return header


def _row(header: list[str], row: list[str], line: int) -> Fields | Error:
    if len(row) != len(header):
        message = f"has {len(row)} cells under {len(header)} columns; a text that holds the separator needs quotes"
        return Error(code=ERROR_CODE_INVALID, message=message, line=line)
    cells = {name: cell.strip() for name, cell in zip(header, row, strict=True) if cell.strip()}
    record: Fields = dict(cells)
    for name in {"tags", "derived_from"} & cells.keys():
        record[name] = [item.strip() for item in re.split("[,;]", cells[name]) if item.strip()]
    try:
        return record | ({"facts": json.loads(cells["facts"])} if "facts" in cells else {})
    except (ValueError, RecursionError):
        return Error(code=ERROR_CODE_INVALID, message="must be a JSON array of triples", field="facts", line=line)


def _prose(path: Path) -> Iterator[tuple[int, Fields | Error]]:
    """One memory for each passage. A file is a thread, so a hit brings up its neighbours."""
    found = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in PROSE and file.is_file())
    files = [file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    if path.is_dir() and not files:
        raise CannotStart(f"{path} holds no {', '.join(PROSE)} file.")
    for file in files or [path]:
        for line, text in _passages(_text(file), markdown=file.suffix.lower() != ".txt"):
            yield line, {"text": text, "source_ref": file.as_uri(), "thread": file.as_uri()[-200:]}


def _passages(text: str, *, markdown: bool) -> Iterator[tuple[int, str]]:
    """Paragraphs, each under the heading that says what it is about."""
    title = ""
    for line, paragraph in _paragraphs(text, markdown=markdown):
        if markdown and (heading := _HEADING.fullmatch(paragraph)):
            title = heading[2].rstrip("# ")[:200]
        elif any(character.isalnum() for character in paragraph):
            yield from ((line, f"{title}\n{piece}".lstrip()) for piece in _pieces(paragraph))


def _paragraphs(text: str, *, markdown: bool) -> Iterator[tuple[int, str]]:
    if markdown:
        text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    held: list[str] = []
    fenced = False
    for number, line in enumerate(map(str.rstrip, text.split("\n")), start=1):
        fenced ^= markdown and line.lstrip().startswith("```")
        is_heading = markdown and not fenced and bool(_HEADING.match(line))
        if held and (is_heading or not (line or fenced)):
            yield number - len(held), "\n".join(held)
            held = []
        if is_heading:
            yield number, line
        elif line or fenced:
            held.append(line)
    if held:
        yield text.count("\n") + 2 - len(held), "\n".join(held)


def _pieces(paragraph: str) -> Iterator[str]:
    piece = ""
    for sentence in sentences(paragraph) if len(paragraph) > _PASSAGE else [paragraph]:
        if piece and len(piece) + len(sentence) > _PASSAGE:
            yield piece
            piece = ""
        piece = f"{piece} {sentence}".lstrip()
    yield piece
