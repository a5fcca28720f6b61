"""Reads a web page for its content."""

import re
import warnings
from collections.abc import Iterator, Sequence

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag, UnusualUsageWarning
from bs4.element import NavigableString
from markdownify import MarkdownConverter

from veche_pipeline.documents.formats.converted import Converted, UnreadableFile, escaped
from veche_pipeline.documents.tables import table_text

_LARGEST_BYTES = 64 * 2**20
_MOST_SPANNED = 100
_LONGEST_BOLD_HEADING = 80
# Struck-out words no longer hold, and would read as if they did.
_UNREAD = {
    "script",
    "style",
    "title",
    "nav",
    "template",
    "noscript",
    "svg",
    "iframe",
    "select",
    "del",
    "s",
    "strike",
}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through")
_NUMBER = re.compile(r"^[-−]?\d+$")
_SPACES = re.compile("  +")
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_MARKUP_ONLY = ["a", "img", "video", "b", "strong", "i", "em", "code", "kbd", "samp", "blockquote"]


def convert(data: bytes) -> Converted:
    if len(data) > _LARGEST_BYTES:
        raise UnreadableFile(f"has {len(data):,} bytes, and the limit for HTML is {_LARGEST_BYTES:,}. Split it.")
    return Converted(markdown_of(data))


def markdown_of(html: bytes | str) -> str:
    """Without emphasis, links and pictures, so that a quote is the words that a reader sees."""
    try:
        with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
            page = BeautifulSoup(html, "lxml")
    except ParserRejectedMarkup:
        raise UnreadableFile("is damaged, or is not HTML.") from None
    title = _words(page.title) if page.title else ""
    # A page's one h1 is a better title than its tab's, which often adds the site's name.
    if not title and (styled := page.find("h1", class_="title")):
        title = _words(styled.extract())
    elif len(page.find_all("h1", limit=2)) == 1:
        title = ""
    _open_panels(page)
    for tag in page.find_all(_is_unread):
        tag.extract()
    for raised in page.find_all("sup", string=_NUMBER):
        raised.insert(0, "^")
    text = _Markdown(
        heading_style="atx", bullets="-", strip=_MARKUP_ONLY, escape_asterisks=False, escape_underscores=False
    ).convert_soup(page)
    return f"---\ntitle: {title}\n---\n{text}" if title and text.strip() else text


def _open_panels(page: BeautifulSoup) -> None:
    """A closed tab or accordion is hidden only until its reader clicks."""
    controls = page.find_all(lambda tag: tag.has_attr("aria-expanded") or tag.get("role") == "tab")
    named = {name for control in controls for name in str(control.get("aria-controls", "")).split()}
    panels = page.find_all(id=named.__contains__) if named else []
    headings = (control.find_parent(_HEADINGS) for control in controls)
    for panel in [*panels, *(heading.find_next_sibling() for heading in headings if heading)]:
        if panel:
            del panel["hidden"], panel["style"]


def _is_unread(tag: Tag) -> bool:
    if tag.name == "button":
        return not tag.find_parent([*_HEADINGS, "dt"])
    if tag.name in ("header", "footer") and not tag.find_parent(["main", "article", "section"]):
        # They belong to the site, unless the page has put its own heading or its footnotes there.
        return not tag.find([*_HEADINGS[:2], "ol"])
    is_hidden = tag.has_attr("hidden") or bool(_HIDDEN.search(str(tag.get("style", ""))))
    is_anchor = tag.name == "a" and tag.get_text().strip() in ("¶", "#", "↑")
    return tag.name in _UNREAD or is_hidden or is_anchor or tag.get("role") in ("navigation", "dialog", "banner")


def _words(tag: Tag) -> str:
    return " ".join(tag.get_text().split())


class _Markdown(MarkdownConverter):
    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if node.name == "table":
            return self._table(node)
        is_block = not {"li", "_inline"} & (parent_tags or set())
        if is_block and _is_unmarked_heading(node):
            # One that stands straight above another is its parent.
            is_parent = (following := node.find_next_sibling()) and _is_unmarked_heading(following)
            return f"\n\n{'#' * (5 if is_parent else 6)} {_words(node)}\n\n"
        if node.name == "input" and node.get("type") == "checkbox":
            return "[x] " if node.has_attr("checked") else "[ ] "
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        return _SPACES.sub(" ", escaped(text)) if node.name == "p" else text

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{text.strip().rstrip(':')}{'' if text.strip().endswith('?') else ':'}\n"

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n{text.strip()}\n\n"

    def process_text(self, el: NavigableString, parent_tags: set[str] | None = None) -> str:
        text: str = super().process_text(el, parent_tags)  # type: ignore[misc]
        return text if "pre" in (parent_tags or ()) else text.replace("\n", " ")

    def _table(self, table: Tag) -> str:
        """The library's own tables shift the cells beside a merged one into the wrong column."""
        head, body, foot = (table.find_all(name, recursive=False) for name in ("thead", "tbody", "tfoot"))
        sections = [*head, table, *body, *foot]
        rows = [
            row.find_all(["td", "th"], recursive=False)
            for section in sections
            for row in section.find_all("tr", recursive=False)
        ]
        is_layout = max(map(len, rows), default=0) < 2 or table.find(["table", *_HEADINGS[:3]])
        caption = "".join(f"{_words(each)}\n\n" for each in table.find_all("caption", recursive=False))
        if not is_layout and _are_pairs(rows):
            pairs = (f"{self._line(name).rstrip(':')}: {self._line(value)}\n\n" for name, value in rows)
            return f"\n\n{caption}{''.join(pairs)}"
        if is_layout or len(rows) < 2:
            return "\n\n" + caption + "".join(f"{self._content(cell)}\n\n" for row in rows for cell in row)
        if len(rows[0]) == 1 and len(rows) > 2 and _span(rows[0][0], "colspan") > 1:
            caption += f"{self._line(rows.pop(0)[0])}\n\n"
        return f"\n\n{caption}{table_text([*self._grid(rows)])}\n\n"

    def _line(self, cell: Tag) -> str:
        """A picture in a cell is often its value, such as a tick, so its description stands for it."""
        for picture in cell.find_all("img"):
            picture.replace_with(f" {picture.get('alt', '')} ")
        return " ".join(self._content(cell).split())

    def _content(self, cell: Tag) -> str:
        cell.name = "div"
        return self.process_tag(cell).strip()

    def _grid(self, rows: Sequence[Sequence[Tag]]) -> Iterator[list[str]]:
        """A merged cell is repeated in each place that it covers, unless it is a whole row."""
        above: dict[int, tuple[str, int]] = {}  # By column: a cell's text, and the last row that it covers.
        for number, row in enumerate(rows):
            cells = {column: text for column, (text, last) in above.items() if last >= number}
            column = 0
            for cell in row:
                text = self._line(cell)
                for _ in range(_span(cell, "colspan") if len(row) > 1 or cells else 1):
                    while column in cells:
                        column += 1
                    cells[column], above[column] = text, (text, number + _span(cell, "rowspan") - 1)
            yield [cells.get(column, "") for column in range(max(cells, default=0) + 1)]


def _span(cell: Tag, direction: str) -> int:
    given = str(cell.get(direction, "")).strip()[:4]
    return min(max(int(given), 1), _MOST_SPANNED) if given.isdecimal() else 1


def _are_pairs(rows: Sequence[Sequence[Tag]]) -> bool:
    """Whether each row is a name and its value, so that the first row is no header."""
    if any(len(row) != 2 for row in rows):
        return False

    def is_name(cell: Tag) -> bool:
        return cell.name == "th" or _is_bold(cell) or _words(cell).endswith(":")

    is_one_pair = len(rows) == 1 and len(_words(rows[0][0])) <= _LONGEST_BOLD_HEADING
    return is_one_pair or all(is_name(name) and not is_name(value) for name, value in rows)


def _is_bold(tag: Tag) -> bool:
    bold = tag.find(["b", "strong"])
    return bool(bold and _words(bold) and _words(bold) == _words(tag))


def _is_unmarked_heading(tag: Tag) -> bool:
    """Many writers make a heading by setting a short line in bold. A summary heads what it unfolds."""
    if tag.name == "summary":
        return not tag.find(_HEADINGS)
    if tag.name != "p" or not _is_bold(tag) or len(words := _words(tag)) > _LONGEST_BOLD_HEADING:
        return False
    return not words.endswith((".", ":", "!", ",")) and ": " not in words
