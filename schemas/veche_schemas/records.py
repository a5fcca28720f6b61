"""Files of records: JSON Lines, a JSON array, or objects spread over several lines."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from veche_schemas.errors import Invalid
from veche_schemas.files import read_text
from veche_schemas.json_form import M, from_dict, parse_float
from veche_schemas.v1.error_pb2 import ERROR_CODE_INVALID, Error

MOST_SYNTAX_ERRORS = 1000

# A record that has not ended after so many characters is broken, and not just cut by the end of a block.
_LONGEST_CUT_RECORD = 32 * 2**20
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")
_BETWEEN_RECORDS_OR_NULL = re.compile(r"(?:[\s,\[\]\ufeff]++|null\b)*+")


def read_records(path: Path, kind: type[M]) -> Iterator[tuple[int, M | Error]]:
    """Each record with its line. A bad one becomes an Error that names line and field, and the rest go on."""
    for line, record in read_objects(path):
        try:
            yield line, record if isinstance(record, Error) else from_dict(record, kind)
        except Invalid as invalid:
            invalid.error.line = line
            yield line, invalid.error


def read_objects(path: Path) -> Iterator[tuple[int, dict[str, Any] | Error]]:
    """As `read_records`, for records that are not messages. The path `-` is standard input."""
    return objects_in([read_text(path)], DECODER)


def objects_in(
    blocks: Iterable[str], decoder: json.JSONDecoder, *, skip_nulls: bool = False
) -> Iterator[tuple[int, dict[str, Any] | Error]]:
    """`blocks` are the text, cut anywhere. Only as many are held as the record in hand needs."""
    between, unread = _BETWEEN_RECORDS_OR_NULL if skip_nulls else _BETWEEN_RECORDS, filter(None, blocks)
    text, start, end, line, errors = "", 0, 0, 1, 0
    while gap := between.match(text, end):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            if not text.startswith("{", start):
                raise ValueError("a record is an object in braces")
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if len(text) - start < _LONGEST_CUT_RECORD and (more := next(unread, "")):
                kept = max(text.rfind("\n", 0, start) + 1, start - _LONGEST_CUT_RECORD)
                text, start, end = text[kept:] + more, start - kept, start - kept
                continue
            if start == len(text):
                return
            record, end = _error(f"not valid JSON: {_cause(error, start, line)}", line), _next_record(text, start)
        if errors == MOST_SYNTAX_ERRORS:
            yield line, _error(f"the rest was not read, after {errors} records that are not JSON", line)
            return
        errors += isinstance(record, Error)
        yield line, record


def _cause(error: Exception, start: int, line: int) -> str:
    if isinstance(error, json.JSONDecodeError):
        line += error.doc.count("\n", start, error.pos)
        return f"{error.msg}: line {line} column {error.colno}"
    return "nested too deeply" if isinstance(error, RecursionError) else str(error)


def _next_record(text: str, start: int) -> int:
    """The next line that does not continue the broken record at `start`."""
    line = text[text.rfind("\n", 0, start) + 1 : start]
    indent = len(line) - len(line.lstrip(" \t["))
    following = re.compile(rf'\n[ \t]{{0,{indent}}}(?=[^\s"}}\]])').search(text, start)
    return following.end() if following else len(text)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if name in record:
            raise ValueError(f"the field {name[:60]!a} is given twice")
        record[name] = value
    return record


DECODER = json.JSONDecoder(object_pairs_hook=without_repeats, parse_float=parse_float)
"""Reads JSON for `from_dict`."""


def _error(message: str, line: int) -> Error:
    return Error(code=ERROR_CODE_INVALID, message=message, line=line)
