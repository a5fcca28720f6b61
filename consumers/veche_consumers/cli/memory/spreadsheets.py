"""Reads the rows of a CSV file as memory records."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from veche_schemas.errors import CannotStart
from veche_schemas.files import read_text
from veche_schemas.records import DECODER
from veche_schemas.v1.error_pb2 import ERROR_CODE_INVALID, Error

SPREADSHEETS = (".csv", ".tsv")


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, object] | Error]]:
    """Each with the line that it starts on. The first row that is not blank names the fields."""
    csv.field_size_limit(2**31 - 1)
    text = read_text(path)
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
    header = [re.sub("[ -]", "_", name.strip().lower()) for name in row]
    if "text" not in header:
        raise CannotStart(f"{path}: the first row must name the columns, `text` among them. Delete any title above it.")
    if repeated := next((name for name, times in Counter(header).items() if name and times > 1), None):
        raise CannotStart(f"{path}: the column `{repeated}` is there twice.")
    return header


def _row(header: list[str], row: list[str], line: int) -> dict[str, object] | Error:
    if len(row) != len(header):
        message = f"has {len(row)} cells under {len(header)} columns; a text that holds the separator needs quotes"
        return Error(code=ERROR_CODE_INVALID, message=message, line=line)
    cells = {name: cell.strip() for name, cell in zip(header, row, strict=True) if cell.strip()}
    record: dict[str, object] = dict(cells)
    for name in {"tags", "derived_from"} & cells.keys():
        record[name] = [item.strip() for item in re.split("[,;]", cells[name]) if item.strip()]
    try:
        if "facts" in cells:
            record["facts"] = DECODER.decode(cells["facts"])
    except (ValueError, RecursionError):
        return Error(code=ERROR_CODE_INVALID, message="must be a JSON array of triples", field="facts", line=line)
    return record
