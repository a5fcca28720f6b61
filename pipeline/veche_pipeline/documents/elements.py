"""Finds the headings, paragraphs, list items, tables and code blocks of a text, with a Markdown parser."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

from veche_pipeline.documents.tables import is_typed_table

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# The parser's tokens take a hundred times the room of their text, so a long text is parsed a window at a time.
_WINDOW_CHARACTERS = 2**16
_MARKUP = re.compile(r"\n(?:[ \t]*[-+*#>|=`~_:]|[ \t]*\d{1,9}[.)])")
_PARAGRAPH = re.compile(r"^[^\S\n]*+\S.*(?:\n[^\S\n]*+\S.*)*+", re.MULTILINE)
_FRONT_MATTER = re.compile(r"--- ?\n(?=[\w-]+:)(?:[\w-]+:.*\n|[ \t-].*\n){1,200}?--- ?\n")
_TITLE = re.compile(r"^title:[ \t]*[\"']?(.*[^\s\"'])", re.MULTILINE)
_TABLE_RULE = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|? *")
_INLINE_MARKUP = re.compile(r"[*_`\[\\&]")
_ANCHOR = re.compile(r"</?(?:a|span)\b[^<>]*+>|\{#[\w-]++\}")
_COMMENT = re.compile(r"^<!--(?:(?!<!--|-->).)*+-->", re.MULTILINE | re.DOTALL)
# Bullets and letters that people type, and that Markdown does not know.
_TYPED_MARKER = re.compile(
    r"[ \t]*(?:[•◦▪‣●○■·・]|[-*–] |o(?:  |\t)|\(?(?:[a-z]|[ivx]{2,4}|\d{1,2})\) |[（(]\w[）)](?=[^\x00-\x7f]))"
)
_TYPED_LIST = re.compile(rf"[:：][ \t]*\n|^{_TYPED_MARKER.pattern}", re.MULTILINE)
_LONGEST_BARE_ITEM = 50
_ANNOUNCES = re.compile(r"(?:The following|These) [^.!?\n]{1,150}\.\s*")
# Capitals, bold type and numbers mark a heading.
_BARE_ITEM = re.compile(rf"[ \t]*+(?![*_]|\d+\.)(?=.*[^A-Z\W])[^\n:：?]{{1,{_LONGEST_BARE_ITEM}}}\s*")
# A unified diff is code even without a fence. Markdown would take its lines for list items, and drop their signs.
DIFF_OPENING = r"(?:diff --git |--- .*\n\+\+\+ |@@ -\d)"
_DIFF = re.compile(
    rf"{DIFF_OPENING}.*(?:\n+(?:[-+ \\]|@@|(?:diff|index|new|old|deleted|similarity|rename|copy|Binary) ).*)*+"
)


class Element(NamedTuple):
    """Whole lines of the text. An item is the paragraph that opens a list item."""

    kind: Literal["heading", "paragraph", "item", "table", "code"]
    start: int
    end: int
    depth: int = 0  # How many list items it stands in. Of a heading, its level.


def elements_of(text: str) -> list[Element]:
    """In reading order. Comments and front matter are left out, but its title is a heading of level 0."""
    # Each replacement keeps the length, so every offset holds for the text as it was given.
    text = text.replace("\r\n", " \n").replace("\r", "\n").replace("\f", " ")
    text = _COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), text) if "<!--" in text else text
    found, start = [], 0
    if front_matter := _FRONT_MATTER.match(text):
        start = front_matter.end()
        if title := _TITLE.search(text, 0, start):
            found.append(Element("heading", *title.span(1), 0))
    if _MARKUP.search(f"\n{text[:20]}") or _MARKUP.search(text):
        blocks = _parsed(text, start)
    else:
        blocks = (Element("paragraph", *paragraph.span()) for paragraph in _PARAGRAPH.finditer(text))
    for block in blocks:
        found += _as_typed(text, block) if block.kind == "paragraph" else [block]
    for at in range(len(found) - 2):
        items = _spaced_items(text, found, at)
        found[at + 1 : at + 1 + len(items)] = items
    return found


def without_markup(line: str) -> str:
    """The words that a reader sees of one line of Markdown."""
    if not _INLINE_MARKUP.search(line := _ANCHOR.sub("", line).strip()):
        return line
    (inline,) = _parser().parseInline(line)
    return "".join(token.content for token in inline.children or ()).strip()


def _parsed(text: str, start: int) -> Iterator[Element]:
    size = _WINDOW_CHARACTERS
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        window = text[start:end]
        offsets = [start, *(start + line_end.end() for line_end in re.finditer("\n", window)), end]
        tokens: list[Token] = []
        _parser().block.parse(window, _parser(), {}, tokens)
        # The window may have cut its last block or list item short, so the next one begins with that.
        resume = end if end == len(text) else offsets[_last_opening(tokens)]
        yield from (element for element in _leaves(tokens, offsets) if element.start < resume)
        start, size = resume, _WINDOW_CHARACTERS if resume > start else 4 * size


def _last_opening(tokens: list[Token]) -> int:
    outermost = (token for token in reversed(tokens) if token.level == (token.type == "list_item_open"))
    return next((token.map[0] for token in outermost if token.map), 0)


def _leaves(tokens: list[Token], offsets: list[int]) -> Iterator[Element]:
    depth, previous = 0, ""
    for token in tokens:
        start, end = (offsets[line] for line in token.map or (0, 0))
        match token.type:
            case "list_item_open" | "list_item_close":
                depth += token.nesting
            case "heading_open":
                yield Element("heading", start, end, int(token.tag[1]))
            # An indented block is as often a paragraph of plain text as it is code.
            case "paragraph_open" | "code_block":
                yield Element("item" if previous == "list_item_open" else "paragraph", start, end, depth)
            case "fence" | "diff":
                yield Element("code", start, end, depth)
            case "table":
                yield Element("table", start, end, depth)
        previous = token.type


def _as_typed(text: str, paragraph: Element) -> list[Element]:
    """What Markdown takes for a paragraph may be a table, perhaps under a caption, or hold a list."""
    lines = text[paragraph.start : paragraph.end].removesuffix("\n").split("\n")
    if len(lines) > 1 and is_typed_table(lines):
        return [paragraph._replace(kind="table")]
    if len(lines) > 2 and is_typed_table(lines[1:]):
        middle = paragraph.start + len(lines[0]) + 1
        return [paragraph._replace(end=middle), paragraph._replace(kind="table", start=middle)]
    return [*_typed_items(lines, paragraph)] if _TYPED_LIST.search(text, *paragraph[1:3]) else [paragraph]


def _spaced_items(text: str, elements: list[Element], at: int) -> list[Element]:
    """The short paragraphs after a lead-in, as items. That is how a list without bullets comes out of Word."""
    lead_in = elements[at]
    if lead_in.kind != "paragraph" or elements[at + 1].end - elements[at + 1].start > 2 * _LONGEST_BARE_ITEM:
        return []
    if not (_introduces(text[lead_in.start : lead_in.end]) or _ANNOUNCES.fullmatch(text, *lead_in[1:3])):
        return []

    def is_item(each: Element) -> bool:
        line = text[each.start : each.end].rstrip()
        is_sentence = line.endswith((".", "!", "。")) and (line.count(" ") > 1 or not line.isascii())
        return each.kind == "paragraph" and not is_sentence and bool(_BARE_ITEM.fullmatch(line))

    items = [*takewhile(is_item, (elements[later] for later in range(at + 1, len(elements))))]
    # One short line and then another, above a paragraph, are more often a value and the next heading.
    is_above_prose = any(each.kind == "paragraph" for each in elements[at + 3 : at + 4])
    if len(items) < 2 + (is_above_prose and elements[0].kind != "heading"):
        return []
    return [each._replace(kind="item", depth=lead_in.depth + 1) for each in items]


def _typed_items(lines: list[str], paragraph: Element) -> Iterator[Element]:
    """Cuts a paragraph after a line that ends in a colon, and at each line that has a marker or is a bare item."""
    are_short = all(len(line) <= _LONGEST_BARE_ITEM or _introduces(line) for line in lines[1:])
    current, at, previous, is_introduced = paragraph, paragraph.start, "", False
    for line in lines:
        is_item = _TYPED_MARKER.match(line) or (is_introduced and are_short and not _introduces(line))
        if is_item or _introduces(previous) or (is_introduced and _introduces(line) and not line[:1].islower()):
            if at > current.start:
                yield current._replace(end=at)
            current = Element("item" if is_item else "paragraph", at, paragraph.end, paragraph.depth + bool(is_item))
        at, previous, is_introduced = at + len(line) + 1, line, is_introduced or _introduces(line)
    yield current


def _introduces(line: str) -> bool:
    return line.rstrip().rstrip("*_").endswith((":", "："))


@cache
def _parser() -> MarkdownIt:
    # Most tasks have no Markdown, and should not wait for this import.
    from markdown_it import MarkdownIt

    # Deeper than the limit the parser drops text, so it lies far beyond any real list.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 200}).disable("reference")
    parser.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    parser.block.ruler.before("table", "diff", _diff, {"alt": ["paragraph"]})
    return parser.enable("table")


def _diff(state: StateBlock, first: int, last: int, only_test: bool) -> bool:
    if not (found := _DIFF.match(state.src, state.bMarks[first])):
        return False
    if not only_test:
        state.line = min(first + found[0].count("\n") + 1, last)
        state.push("diff", "code", 0).map = [first, state.line]
    return True


def _table(state: StateBlock, first: int, last: int, only_test: bool) -> bool:
    """Gives one token for a table. The parser's own rule gives three for each cell, and refuses ragged headers."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]] if number < last else ""

    if not ("|" in (rule := line(first + 1)) and _TABLE_RULE.fullmatch(rule) and "|" in line(first)):
        return False
    if not only_test:
        state.line = first + 2
        while "|" in line(state.line):
            state.line += 1
        state.push("table", "table", 0).map = [first, state.line]
    return True
