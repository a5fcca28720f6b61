"""Reads the rows of a CSV file as memory records."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path

from veche_consumers.cli.memory.cells import day_comes_first, fraction_in, moment_in
from veche_consumers.cli.output import err, plain
from veche_schemas.errors import CannotStart
from veche_schemas.files import read_text
from veche_schemas.records import without_repeats
from veche_schemas.v1.error_pb2 import ERROR_CODE_INVALID, Error
from veche_schemas.v1.memory_pb2 import Memory

SPREADSHEETS = (".csv", ".tsv")

_FIELDS = {field.name.replace("_", ""): field.name for field in Memory.DESCRIPTOR.fields}
_DATES = ("observed_at", "expires_at")
# To pass over a column that was meant as one of these would show a memory to more readers, or for longer.
_LIMITING = re.compile(r"tenant|user|project|session|sensitiv|expir")
_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE = 50


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, object] | Error]]:
    """Each with the line that it starts on. The first row with a cell `text` names the fields."""
    csv.field_size_limit(2**31 - 1)
    lines = read_text(path).split("\n")
    above, separator = _find_header(path, lines)
    (_, titles), *rows = _rows(path, "\n".join(lines[above:]), separator, above)
    header = _header(path, titles)
    _name_unread(path, titles, header, [row for _, row in rows])
    day_first = {
        name: day_comes_first(row[at] for _, row in rows if at < len(row))
        for at, name in enumerate(header)
        if name in _DATES
    }
    return ((line, _record(header, row, line, day_first)) for line, row in rows if row != titles)


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """How many lines stand above it, such as a title or `sep=;`, and what separates its cells."""
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE]):
        # No field's name holds a separator, so the header tells which the spreadsheet used.
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            if "text" in map(_field_named, line.split(separator)):
                return number, separator
    raise CannotStart(f"{path}: no row names the columns, with `text` among them.")


def _rows(path: Path, text: str, separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    line = above + 1
    try:
        for row in rows:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise CannotStart(f"{path}, line {line}: a quote is out of place or never closed ({error}).") from error


def _letters(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _field_named(title: str) -> str:
    return _FIELDS.get(_letters(title), "")


def _header(path: Path, titles: list[str]) -> list[str]:
    """For each column its field, or nothing."""
    header = [*map(_field_named, titles)]
    if repeated := next((name for name, times in Counter(header).items() if name and times > 1), None):
        raise CannotStart(f"{path}: the column `{repeated}` is there twice.")
    missing = [letters for letters, name in _FIELDS.items() if name not in header]
    for title in (title for title, name in zip(titles, header, strict=True) if not name):
        limiting = _LIMITING.search(_letters(title))
        near = get_close_matches(_letters(title)[:40], missing, 1, 0.8) or [
            letters for letters in missing if limiting and letters.startswith(limiting[0])
        ]
        if near:
            raise CannotStart(
                f"{path}: is the column `{title[:40]}` meant as `{_FIELDS[near[0]]}`? Rename or delete it."
            )
    return header


def _name_unread(path: Path, titles: list[str], header: list[str], rows: list[list[str]]) -> None:
    unread = [
        f"`{titles[at][:40]}`" if titles[at] else f"number {at + 1}"
        for at, name in enumerate(header)
        if not name and any(at < len(row) and row[at] for row in rows)
    ]
    if unread:
        err.print(plain(f"{path}: these columns are no field, and were not read: {', '.join(unread)}."), style="yellow")


def _record(
    header: list[str], row: list[str], line: int, day_first: Mapping[str, bool | None]
) -> dict[str, object] | Error:
    if any(row[len(header) :]):
        message = f"has {len(row)} cells under {len(header)} columns; a text that holds the separator needs quotes"
        return Error(code=ERROR_CODE_INVALID, message=message, line=line)
    record: dict[str, object] = {}
    # A spreadsheet may leave off the empty cells at the end of a row.
    for name, cell in zip(header, row, strict=False):
        try:
            if name and cell:
                record[name] = moment_in(cell, day_first=day_first[name]) if name in _DATES else _value(name, cell)
        except ValueError as error:
            return Error(code=ERROR_CODE_INVALID, message=str(error), field=name, line=line)
    return record


def _value(name: str, cell: str) -> object:
    if name in ("tags", "derived_from"):
        return [item.strip() for item in re.split("[,;]", cell) if item.strip()]
    if name != "facts":
        return fraction_in(cell) if name == "certainty" else cell
    try:
        return json.loads(cell, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError):
        raise ValueError("must be a JSON array of triples") from None
