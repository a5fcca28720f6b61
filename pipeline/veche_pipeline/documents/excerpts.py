"""Cuts a text into excerpts that can each be read alone, to be remembered or shown to a model."""

from collections.abc import Iterator
from typing import NamedTuple

from veche_pipeline.documents.headings import SEPARATOR
from veche_pipeline.documents.passages import Passage, read_passages
from veche_pipeline.text import sentences

_CHARACTERS = 1000
# Half a list or half a script misleads, so these stay whole for longer.
_LIST_CHARACTERS = 4000


class Excerpt(NamedTuple):
    headings: tuple[str, ...]
    body: str  # Verbatim lines, which begin with the lead-in or the table's header if there is one.
    page: int

    @property
    def text(self) -> str:
        """As Markdown, in which `read_passages` finds the same headings, lead-in and columns again."""
        return f"# {SEPARATOR.join(self.headings)}\n{self.body}" if self.headings else self.body


def excerpts_of(text: str) -> Iterator[Excerpt]:
    """A paragraph is one. So is a list with its lead-in, and a few rows with their header."""
    held: list[Passage] = []
    for passage in read_passages(text):
        if passage.kind == "label":
            continue
        if held and not _belongs(passage, held):
            yield from _excerpts(text, held)
            held = []
        held.append(passage)
    yield from _excerpts(text, held)


def _belongs(passage: Passage, held: list[Passage]) -> bool:
    first, last = held[0], held[-1]
    is_led = passage.lead is not None and (passage.lead.kind != "label" or passage.kind == "item")
    continues = is_led or (passage.kind == "item" and any(each.kind == "item" for each in held))
    if not continues or passage.headings != last.headings or (passage.lead is None and last.kind == "prose"):
        return False
    if passage.kind == "row":
        return passage.lead is last or (passage.end - first.start <= _CHARACTERS and passage.page == last.page)
    is_short = first.end - first.start <= _CHARACTERS or first.kind != "prose"
    return is_short and passage.end - first.start <= _LIST_CHARACTERS


def _excerpts(text: str, held: list[Passage]) -> Iterator[Excerpt]:
    if not held:
        return
    first, last = held[0], held[-1]
    opening = "".join(_repeated(text, lead) for lead in first.leads if lead.kind != "label")
    body = text[first.start : last.end].replace("\f", "").rstrip()
    if len(held) > 1 or len(body) <= (_CHARACTERS if first.kind == "prose" else _LIST_CHARACTERS):
        pieces = [body] if any(map(str.isalnum, body)) else []
    else:
        pieces = list(_pieces(body))
    page = last.page if last.kind == "row" else first.page
    yield from (Excerpt(first.headings, (opening + piece).strip(), page) for piece in pieces)


def _repeated(text: str, lead: Passage) -> str:
    """Of a paragraph, only the last sentence leads in."""
    lines = text[max(lead.start, lead.end - _LIST_CHARACTERS) : lead.end].replace("\f", "").rstrip()
    return "".join(sentences(lines)[-1:]) + "\n\n" if lead.kind == "prose" else lines + "\n"


def _pieces(paragraph: str) -> Iterator[str]:
    start = end = 0
    for sentence in sentences(paragraph):
        begin = paragraph.index(sentence, end)
        if end > start and begin + len(sentence) - start > _CHARACTERS:
            yield paragraph[start:end].strip()
            start = end
        end = begin + len(sentence)
    yield paragraph[start:end].strip()
