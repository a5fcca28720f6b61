"""Writes the pages of a PDF as Markdown. Larger type is a heading, and text side by side is a table."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from veche_pipeline.documents.formats.converted import escaped
from veche_pipeline.documents.formats.pdf_layout import BULLET, NUMBERED, Box, joined, rows_of, split_at_short_lines
from veche_pipeline.documents.tables import table_text

_LEAST_HEADING_SCALE = 1.1
_LONGEST_HEADING, _LONGEST_BOLD_HEADING = 200, 80
_MOST_LINES_IN_A_CELL = 15
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*\d+$")
_ENDINGS = (".", "!", "?", ":", "。", "：")


@dataclass
class _Grid:
    """A table, which may run over several pages."""

    rows: list[tuple[int, list[Box]]] = field(default_factory=list)


def markdown_of_pages(pages: list[list[Box]]) -> str:
    sizes: Counter[float] = Counter()
    for box in (box for page in pages for box in page):
        sizes[box.size] += len(box.text)
    if not sizes:
        return ""
    blocks = list(_blocks(pages))
    writer = _Writer(sizes.most_common(1)[0][0], [block for _, block in blocks if isinstance(block, Box)])
    for (page, block), (_, following) in pairwise([*blocks, (0, _Grid())]):
        writer.write_table(block) if isinstance(block, _Grid) else writer.write(page, block, following)
    return "".join(writer.pieces) + "\f"


def _blocks(pages: list[list[Box]]) -> Iterator[tuple[int, Box | _Grid]]:
    grid = _Grid()
    for page, boxes in enumerate(pages):
        rows = list(rows_of(boxes))
        # By left edge, so that each column of a page has a margin of its own.
        margins: dict[int, float] = {}
        for box in boxes:
            for near in range(int(box.left) // 20 - 3, int(box.left) // 20 + 4):
                margins[near] = max(margins.get(near, 0), box.right)
        for at, row in enumerate(rows):
            cells = [joined(lines) for lines in row]
            is_tabular = len(row) > 1 and max(map(len, row)) <= _MOST_LINES_IN_A_CELL
            if is_tabular or (grid.rows and _names_a_group(cells, grid, rows[at + 1 : at + 2])):
                if grid.rows and not _continues(grid, page, cells):
                    yield from _finished(grid)
                    grid = _Grid()
                grid.rows.append((page, cells))
                continue
            yield from _finished(grid)
            grid = _Grid()
            for lines in row:
                margin = margins[int(lines[0].left) // 20]
                yield from ((page, joined(part)) for part in split_at_short_lines(lines, margin))
    yield from _finished(grid)


def _names_a_group(cells: list[Box], grid: _Grid, following: list[list[list[Box]]]) -> bool:
    """A row with only its first cell filled, between two others."""
    above = grid.rows[-1][1]
    is_close = 0 < cells[0].top - above[0].bottom < 1.2 * cells[0].size and cells[0].size == above[0].size
    return is_close and bool(following) and len(following[0]) > 1 and cells[0].right < following[0][1][0].left


def _continues(grid: _Grid, page: int, cells: list[Box]) -> bool:
    last_page, above = grid.rows[-1]
    if page == last_page:
        return min(cell.top for cell in cells) - max(cell.bottom for cell in above) < 2.5 * cells[0].size
    return len(cells) <= max(len(grid.rows[0][1]), len(above))


def _finished(grid: _Grid) -> Iterator[tuple[int, Box | _Grid]]:
    if len(grid.rows) == 1:
        page, cells = grid.rows[0]
        yield page, joined(cells)
    elif grid.rows:
        yield grid.rows[0][0], grid


class _Writer:
    def __init__(self, body_size: float, paragraphs: list[Box]) -> None:
        self.pieces: list[str] = []
        self._body_size = body_size
        styles = {(box.size, box.is_bold) for box in paragraphs if self._is_heading(box)}
        self._levels = {style: min(level, 5) for level, style in enumerate(sorted(styles, reverse=True), 1)}
        self._page = 0
        self._above: Box | None = None  # The last paragraph outside any list.
        self._indents: list[float] = []  # Of the open list items.

    def write(self, page: int, box: Box, following: Box | _Grid) -> None:
        if _CONTENTS_ENTRY.search(box.text[-30:]):
            return
        if self._is_heading(box):
            self._add(page, f"{'#' * self._level(box, following)} {box.text}")
            self._above, self._indents = None, []
        elif self._is_item(box):
            self._indents = [left for left in self._indents if left < box.left - box.size / 2] + [box.left]
            marker = BULLET.match(box.text)
            is_numbered = box.text[0].isdigit() and NUMBERED.match(box.text)
            text = box.text if is_numbered else f"- {box.text[marker.end() if marker else 0 :]}"
            self._add(page, "   " * (len(self._indents) - 1) + text)
        else:
            is_unfinished = self.pieces and (self._above or self._indents) and not self.pieces[-1].endswith(_ENDINGS)
            runs_on = bool(is_unfinished) and (box.text[0].islower() or (page > self._page and not self._indents))
            self._add(page, escaped(box.text), " " if runs_on else "\n\n")
            self._above, self._indents = (self._above, self._indents) if runs_on else (box, [])

    def write_table(self, grid: _Grid) -> None:
        self._above, self._indents = None, []
        if all([cell.is_bold for cell in cells] == [True, False] for _, cells in grid.rows):
            # Each row is a name and its value, and none is a header.
            for page, (name, value) in grid.rows:
                self._add(page, f"{name.text.rstrip(':')}: {value.text}")
            return
        columns = max((cells for _, cells in grid.rows), key=len)
        placed = [(page, _in_columns(cells, columns)) for page, cells in grid.rows]
        # A long table repeats its header on each page.
        placed[1:] = [(page, cells) for page, cells in placed[1:] if cells != placed[0][1]]
        header, rule, *lines = table_text([cells for _, cells in placed]).split("\n")
        self._add(placed[0][0], f"{header}\n{rule}")
        for (page, _), line in zip(placed[1:], lines, strict=True):
            self._add(page, line, "\n")

    def _add(self, page: int, text: str, separator: str = "\n\n") -> None:
        self.pieces += ["\f" * (page - self._page), separator * bool(self.pieces or page), text]
        self._page = page

    def _level(self, heading: Box, following: Box | _Grid) -> int:
        """Among lines that are only bold, one that stands straight above another is its parent."""
        is_above_one = isinstance(following, Box) and self._is_heading(following)
        is_child = heading.size < _LEAST_HEADING_SCALE * self._body_size and not is_above_one
        return self._levels[heading.size, heading.is_bold] + is_child

    def _is_heading(self, box: Box) -> bool:
        if box.text.endswith((".", ",", ":", ";")) or not any(map(str.isalpha, box.text)) or BULLET.match(box.text):
            return False
        if box.size >= _LEAST_HEADING_SCALE * self._body_size:
            return len(box.text) <= _LONGEST_HEADING
        return box.is_bold and box.size >= self._body_size and len(box.text) <= _LONGEST_BOLD_HEADING

    def _is_item(self, box: Box) -> bool:
        """Browsers draw their bullets, which leaves only the indent to tell by."""
        is_introduced = self._above and (self._indents or self._above.text.endswith((":", "：")))
        is_indented = self._above and box.left > self._above.left + box.size
        return bool(BULLET.match(box.text) or NUMBERED.match(box.text) or (is_introduced and is_indented))


def _in_columns(cells: list[Box], columns: list[Box]) -> list[str]:
    """A row with empty cells has fewer boxes than the table has columns."""
    if len(cells) == len(columns):
        return [cell.text for cell in cells]
    texts = [""] * len(columns)
    for cell in cells:
        column = max(range(len(columns)), key=lambda at: cell.overlap(columns[at]))
        texts[column] = f"{texts[column]} {cell.text}".lstrip()
    return texts
