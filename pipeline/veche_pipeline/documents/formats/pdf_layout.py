"""Groups the text of a PDF's page into paragraphs and table rows. A PDF records only where its words are printed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

BULLET = re.compile(r"[•◦▪‣●○■·*–-] +")
NUMBERED = re.compile(r"\(?(?:\d{1,2}|[a-z])[.)] ")

_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"\W*(?:page )?#(?: ?(?:of|/) ?#)?\W*", re.IGNORECASE)
# In ems, from the top of one line to the top of the next.
_WIDEST_LEADING = 1.62


@dataclass(slots=True)
class Box:
    """Some text and its edges, in points from the page's top left corner."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    is_bold: bool
    is_in_margin: bool = False

    def overlap(self, other: "Box") -> float:
        """How far the two stand in the same column. Negative when they are apart."""
        return min(self.right, other.right) - max(self.left, other.left)


# A paragraph, or a table's cell, as its lines.
Lines = list[Box]


def without_margins(pages: list[list[Box]]) -> list[list[Box]]:
    """Leaves out page numbers, and the headers and footers that many pages repeat."""

    def likeness(box: Box) -> tuple[str, int, float]:
        return _DIGITS.sub("#", box.text), round(box.top / 4), box.size

    seen = Counter(likeness(box) for page in pages for box in page if box.is_in_margin)
    often = max(2, len(pages) / 3)

    def kept(page: list[Box]) -> list[Box]:
        """A table's row may reach into the margin, and its numbers are no page numbers."""
        others = [box for box in page if not box.is_in_margin or not is_furniture(box)]
        heights = {round(box.top) for box in others if box.is_in_margin}
        return [box for box in page if not (box.is_in_margin and is_furniture(box)) or round(box.top) in heights]

    def is_furniture(box: Box) -> bool:
        return seen[likeness(box)] >= often or bool(_PAGE_NUMBER.fullmatch(likeness(box)[0]))

    return [kept(page) for page in pages]


def rows_of(page: list[Box]) -> Iterator[list[Lines]]:
    """Paragraphs that stand side by side. Outside a table, each stands alone."""
    row: list[Lines] = []
    for lines in _paragraphs(page):
        if row and not _is_beside(lines, row):
            yield row
            row = []
        row.append(lines)
    yield from [row] if row else []


def joined(lines: Lines) -> Box:
    text = " ".join(line.text for line in lines)
    # A word that was broken at a line's end is whole again. Before a capital or a digit the hyphen is its own.
    text = re.sub(r"\x02 ?(?=[a-zß-ÿа-я])", "", text).replace("\x02 ", "-").replace("\x02", "-")
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    return replace(lines[0], text=text, left=left, right=right, bottom=lines[-1].bottom)


def split_at_short_lines(lines: Lines, right_margin: float) -> Iterator[Lines]:
    """A line that leaves room for the next word was ended by its writer."""
    start = 0
    for at in range(1, len(lines)):
        above, line = lines[at - 1], lines[at]
        next_word = (line.right - line.left) * (len(line.text.split()[0]) + 3) / len(line.text)
        has_room = above.right + next_word + line.size < right_margin
        is_item = BULLET.match(line.text) or (NUMBERED.match(line.text) and not above.text[-1].isalpha())
        if is_item or (has_room and not above.text.endswith("\x02")):
            yield lines[start:at]
            start = at
    yield lines[start:]


def _paragraphs(page: list[Box]) -> Iterator[Lines]:
    lines: Lines = []
    for line in page:
        if lines and not _is_next_line(line, lines[-1]):
            yield lines
            lines = []
        lines.append(line)
    yield from [lines] if lines else []


def _is_next_line(line: Box, above: Box) -> bool:
    is_alike = abs(line.size - above.size) <= 0.5 and line.is_bold == above.is_bold
    return is_alike and line.overlap(above) > 0 and 0 < line.top - above.top <= _WIDEST_LEADING * line.size


def _is_beside(lines: Lines, row: list[Lines]) -> bool:
    top, bottom = min(cell[0].top for cell in row), max(cell[-1].bottom for cell in row)
    shared = min(bottom, lines[-1].bottom) - max(top, lines[0].top)
    return shared > lines[0].size / 3 and lines[0].left >= row[-1][-1].right
