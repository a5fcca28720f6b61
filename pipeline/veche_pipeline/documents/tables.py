"""The cells of a table, and the names of its columns."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

_MOST_HEADER_ROWS = 4

_BORDER = re.compile(r"(?<!\\)\|")
_GAP = re.compile(r"[ \t]{2,}|\t")
RULE = re.compile(r"[ \t|+:]*+[-=][-=+|: \t]*+")
_NO_COLUMN_NAME = re.compile(r"\b(?!(?:19|20)\d\d\b)\d|[:=;{}]|[.!?] ")
_AMOUNT = re.compile(r"[^\w]*(?!(?:19|20)\d\d\b(?![,.]\d))(?!000\b)\d[\d,. ]*[^\w]*")
_PLAIN_AMOUNT = re.compile(
    r"(?P<before>[-−($€£ ]{0,4})(?P<number>(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d+)?)"
    r"(?P<after>[^\d]{0,20}?)(?: ?\(\d\))?"
)


def cells_of(row: str) -> list[str]:
    """Each is a verbatim slice of the row."""
    cells = [cell.strip() for cell in (_BORDER if "|" in row else _GAP).split(row.strip().lstrip("> "))]
    return cells[not cells[0] : len(cells) - (not cells[-1])]


def is_typed_table(lines: Sequence[str]) -> bool:
    """Whether lines of plain text are a header and its rows, set apart by bars, tabs or runs of spaces.

    Only the count of a row's cells tells their columns, so every row must be full.
    """
    rows = [line for line in lines if not RULE.fullmatch(line)]
    if len(rows) < 2 or (width := len(cells_of(rows[0]))) < 2 or any(len(cells_of(row)) != width for row in rows):
        return False
    below_header = lines[lines.index(rows[0]) + 1]
    # Two columns without a rule are as often names with their values, and have no header.
    has_header = width > 2 and not _NO_COLUMN_NAME.search(rows[0]) and any(map(str.isdigit, "".join(rows[1:])))
    return has_header or bool(RULE.fullmatch(below_header))


def header_rows(rows: Sequence[Sequence[str]]) -> int:
    """How many of a table's first rows name its columns. Markdown allows one, so reports put the others below it."""
    if not any(map(_has_amount, rows)):
        return 1 if any(rows[0]) else min(2, len(rows))
    count = 1
    for above, row in pairwise(rows[:_MOST_HEADER_ROWS]):
        # A merged cell leaves gaps, or is repeated in each place that it covers.
        is_merged = not all(above[1:]) or (row[:1] == above[:1] and len({*above}) < len(above))
        gives_units = not row or row[0].startswith("(") or (len(row) > 3 and len({*row[1:]}) == 1)
        if _has_amount(row) or not any(row[1:]) or (row[0] and not (is_merged or gives_units)):
            break
        count += 1
    return count


def column_names(header: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """In each row but the last, a name also covers the empty cells beside it, as a merged cell does."""
    rows = [*map(_spread, header[:-1]), header[-1]]
    return tuple(
        " ".join(dict.fromkeys(row[column] for row in rows if column < len(row) and row[column]))
        for column in range(max(map(len, rows)))
    )


def is_group(cells: Sequence[str]) -> bool:
    """Whether a row only names the rows below it, like "Assets" in a balance sheet."""
    return len(cells) > 1 and bool(cells[0]) and not any(cells[1:])


def is_total(cells: Sequence[str]) -> bool:
    """Whether a row sums up those above it. Reports leave such a row without a label, too."""
    return bool(cells) and (not cells[0] or cells[0].lower().startswith(("total", "subtotal")))


def amount_in(cell: str) -> tuple[float, str] | None:
    """Its number and its unit. None unless it has one number that can be read in only one way."""
    if not (found := _PLAIN_AMOUNT.fullmatch(cell)):
        return (0, "") if cell.strip("$€£ ") in ("-", "–", "—", "―") else None
    sign = -1 if set(found["before"]) & set("(-−") else 1
    return sign * float(found["number"].replace(",", "")), (found["before"] + found["after"]).strip("()-− ")


def _has_amount(cells: Sequence[str]) -> bool:
    return any(len(cell) < 40 and _AMOUNT.fullmatch(cell) for cell in cells[1:])


def _spread(row: Sequence[str]) -> list[str]:
    first = next(filter(None, row[1:]), "")
    return [*row[:1], *[*accumulate(row[1:], lambda left, cell: cell or left, initial=first)][1:]]


def table_text(rows: Sequence[Sequence[str]]) -> str:
    """As Markdown, with the first row as the header."""
    width = max(map(len, rows))
    padded = ([*row, *[""] * (width - len(row))] for row in rows)
    lines = [f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in row)} |" for row in padded]
    return "\n".join([lines[0], "|---" * width + "|", *lines[1:]])
