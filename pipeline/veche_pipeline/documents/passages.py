"""Reads the structure of a text, for a task's documents and for memory alike."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from veche_pipeline.documents.elements import DIFF_OPENING, Element, elements_of
from veche_pipeline.documents.headings import SEPARATOR, Heading, Outline, denies, rules_out, with_headings
from veche_pipeline.documents.tables import RULE, cells_of, column_names, header_rows, is_group, is_total
from veche_pipeline.text import sentences

# A label is a heading that serves as a lead-in: it stands above a list or a bare reply, or denies what is under it.
PassageKind = Literal["prose", "item", "code", "label", "header", "row"]

_LINE = re.compile(r"[^\r\n]+")
# The fences of a code block, and the rule under a header.
_FRAME = re.compile(r"\A(?:```|~~~).*|[\r\n][-=+|: \t`~]++\Z")
_FENCES = re.compile(r"\A(?:```|~~~).*|[\r\n](?:`{3,}|~{3,})\Z")
_LONGEST_WHOLE = 1500
_DIFF = re.compile(rf"\A\s*(?:```|~~~) ?(?:diff|patch)|^{DIFF_OPENING}", re.MULTILINE)
_LINE_OF_A_DIFF = re.compile(rf"\S(?:[^\r\n]{{0,{_LONGEST_WHOLE}}}\S)?")
_YES_OR_NO = re.compile(r"\s*(?:A: )?(?:Yes|No|Ja|Nein|Nee|Oui|Non|S[íì]|Sim|Não|Да|Нет)[,.!]")
_ROWS_SAMPLED = 12
_LONGEST_CAPTION = 200


@dataclass(slots=True, eq=False)
class Passage:
    """A paragraph, a list item, a code block, a table's header or one of its rows: `text[start:end]`."""

    kind: PassageKind
    start: int
    end: int
    headings: tuple[str, ...] = ()  # Outermost first.
    page: int = 0  # From 1, in a text with a form feed after each page. Otherwise 0.
    lead: Passage | None = None  # What it cannot be read without: a lead-in, an outer item, a table's header.
    columns: tuple[str, ...] = ()

    @property
    def leads(self) -> list[Passage]:
        """Outermost first."""
        chain, lead = [], self.lead
        while lead:
            chain.append(lead)
            lead = lead.lead
        return chain[::-1]


def read_passages(text: str, *, plain_headings: bool = True) -> list[Passage]:
    """In reading order, in time linear in the text. Markdown is understood, and so is plain text as people type it.

    Without `plain_headings` only Markdown's headings count, which suits what someone said rather than wrote up.
    """
    if "\n" not in text and "\r" not in text:
        return [Passage("prose", 0, len(text), page=int("\f" in text))] if text.strip() else []
    passages = list(_Walk(text).through(with_headings(text, elements_of(text), plain=plain_headings)))
    if not passages and text.strip():
        passages = [Passage("prose", 0, len(text))]
    if "\f" in text:
        breaks = [found.start() for found in re.finditer("\f", text)]
        for passage in passages:
            passage.page = 1 + bisect_left(breaks, passage.start + 1)
    return passages


def quotable(text: str, passage: Passage) -> list[str]:
    """The passage's sentences. A header, a row or a code block is one, unless it is very long. So is a diff's line."""
    content = text[passage.start : passage.end]
    if passage.kind == "code" and _DIFF.search(content):
        return _LINE_OF_A_DIFF.findall(_FENCES.sub("", content.strip()))
    if passage.kind in ("header", "code"):
        content = _FRAME.sub("", content.strip())
    if passage.kind in ("prose", "item") or len(content) > _LONGEST_WHOLE:
        return sentences(content)
    return [content.strip()] if content.strip() else []


def location_of(title: str, headings: Sequence[str], *details: str, page: int) -> str:
    """Such as "Handbook › Travel › Taxis (edition 2, page 14)"."""
    path = SEPARATOR.join(dict.fromkeys(filter(None, [title[:200], *headings])))
    detail = ", ".join(filter(None, [*details, f"page {page}" * bool(page)]))
    return f"{path} ({detail})" if path and detail else path or detail


class _Walk:
    """Gives each element the headings above it and the passage that leads to it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._outline = Outline(text)
        self._lead_in: Passage | None = None  # The last paragraph outside any list.
        self._denial: Passage | None = None  # The section's heading, if it is one such as "Not covered".
        self._items: list[Passage] = []  # The open ones, outermost first.

    def through(self, elements: list[Element | Heading]) -> Iterator[Passage]:
        for element, following in zip(elements, [*elements[1:], None], strict=False):
            if isinstance(element, Element):
                yield from self._read(element)
                continue
            self._outline.enter(element)
            label = self._label(element, following) if isinstance(following, Element) else None
            self._lead_in, self._items = label, []
            self._denial = label if label and denies(self._text[label.start : label.end]) else None
            yield from [label] if label else []

    def _read(self, element: Element) -> Iterator[Passage]:
        after_list = bool(self._items)
        del self._items[element.depth - (element.kind == "item") :]
        lead = self._items[-1] if self._items else self._lead_in
        if element.kind == "item":
            self._items.append(self._passage("item", element.start, element.end, lead or self._denial))
            yield self._items[-1]
            return
        if lead and not self._items and (after_list or not self._introduces(lead, element)):
            lead = None
        if self._denial and not lead and not rules_out(self._text[element.start : element.end]):
            lead = self._denial
        if element.kind == "table":
            yield from self._table(element, lead)
            passage = None
        else:
            yield (passage := self._passage("code" if element.kind == "code" else "prose", *element[1:3], lead))
        if not self._items:
            self._lead_in = passage if element.kind == "paragraph" else None

    def _introduces(self, paragraph: Passage, element: Element) -> bool:
        ending = self._text[max(paragraph.start, paragraph.end - 8) : paragraph.end].rstrip("*_ \r\n\f")
        is_caption = element.kind == "table" and paragraph.end - paragraph.start <= _LONGEST_CAPTION
        is_reply = paragraph.kind == "label" and self._replies(element, ending)
        # A run of lines that each end in a colon must not become one long chain.
        return (is_caption or is_reply or ending.endswith((":", "："))) and len(paragraph.leads) < 2

    def _replies(self, element: Element, question: str) -> bool:
        """A bare "No" would seem to answer whatever was asked, unless its own question stands before it."""
        return question.rstrip("*_ ").endswith("?") and bool(_YES_OR_NO.match(self._text, element.start, element.end))

    def _label(self, heading: Heading, first: Element) -> Passage | None:
        """Under "Repaid", the item "Fares" says nothing by itself. Under "Do not", even a whole sentence misleads."""
        title = self._text[heading.start : heading.end].rpartition(SEPARATOR)[2]
        is_sentence = self._text[first.start : first.end].rstrip().endswith((".", "!", "?", "。"))
        if title and ((first.kind == "item" and not is_sentence) or denies(title) or self._replies(first, title)):
            return self._passage("label", heading.end - len(title), heading.end, None)
        return None

    def _table(self, table: Element, lead: Passage | None) -> Iterator[Passage]:
        lines = [line.span() for line in _LINE.finditer(self._text, table.start, table.end)]
        first, *others = [line for line in lines if not self._is_rule(line)] or lines[:1]
        below = next((line for line in lines if line > first), first)
        rule = below if self._is_rule(below) else first
        sample = [cells_of(self._text[start:end]) for start, end in [first, *others[:_ROWS_SAMPLED]]]
        count = header_rows(sample)
        header = self._passage("header", first[0], [rule, *others][count - 1][1], lead)
        header.columns = column_names(sample[:count])
        yield header
        group = header
        for start, end in others[count - 1 :]:
            names_group = is_group(cells := cells_of(self._text[start:end])) and not cells[0].startswith("(")
            row = Passage("row", start, end, header.headings, 0, header if names_group else group, header.columns)
            # A total closes its group.
            group = row if names_group else header if is_total(cells) else group
            yield row

    def _is_rule(self, line: tuple[int, int]) -> bool:
        return bool(RULE.fullmatch(self._text[line[0] : line[1]].strip("> \f")))

    def _passage(self, kind: PassageKind, start: int, end: int, lead: Passage | None) -> Passage:
        return Passage(kind, start, end, self._outline.titles, lead=lead)
