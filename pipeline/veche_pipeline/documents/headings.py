"""Which lines are headings, and which headings stand above a place in the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from veche_pipeline.documents.elements import Element, without_markup
from veche_pipeline.text.denials import has_denial

SEPARATOR = " › "

_LONGEST_MARKED, _LONGEST_PLAIN, _LONGEST_QUESTION = 200, 80, 160
_MOST_IN_A_ROW = 3
_MOST_WORDS_OF_A_DENIAL = 8
_FORBIDS = re.compile(
    r"\b(?:forbidden|prohibit\w+|banned|exclu(?:ded|sions?)|ineligible|unsupported|don['’]?ts|avoid|myths?|out of scope"
    r"|verboten|ausgeschlossen|interdit\w*|exclus|prohibid\w+|vietat\w|запрещ\w+)\b|禁止",
    re.IGNORECASE,
)
_MARKED = re.compile(r"[\s>]*(?:[-*+] +)?(?:#{1,6}(?=\s|$))?[ \t]*([^\r\n]*)")
_BOLD = re.compile(r"(\*\*|__)([^*_]+)\1")
_NUMBER = re.compile(
    r"(?:(?P<word>(?i:part|chapter|section|article|appendix|annex)|§) ?(?:\d[\d.]*|[IVX]+|[A-Z])\b[.:]?(?: [-–—])?"
    r"|(?P<digits>\d{1,2}(?:\.\d{1,2})+\.?|\d{1,3}[.)])|(?P<letter>[IVX]{1,4}|[A-Z])\.|第\w{1,4}(?P<unit>[章节条]))(?:\s+|$)"
)
# A line with a verb such as these, a denial, a value or a label says something, and must stay quotable.
_SAYS_SOMETHING = re.compile(
    r"(?i:\b(?:is|are|was|were|has|have|will|can|cannot|must|may|not|no|never|I|we)\b)"
    r"|[:：=|\t@$€£%;；，。]|[.!?] |\b(?!(?:19|20)\d\d\b)\d"
)
# "2 Oslo office" has a heading's number only where sections are counted so. Elsewhere it is like "2 Adults".
_BARE_NUMBER = re.compile(r"\d{1,2}[ \t]+(?=[A-Z])")
_FIRST_SECTIONS = [re.compile(rf"^{number}[ \t]+[A-Z]", re.MULTILINE) for number in ("1", r"(?:1\.1|2)")]
_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)*]*(?:\s|$)|[。！？]")


class Heading(NamedTuple):
    """`start` and `end` hold its words alone."""

    start: int
    end: int
    level: int  # Of a Markdown heading. Plain text has a style instead.
    style: str = ""


class Outline:
    """The headings above the place that a reader has reached. Plain styles nest in the order that they appear."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._open: list[tuple[Heading, tuple[str, ...]]] = []

    @property
    def titles(self) -> tuple[str, ...]:
        return self._open[-1][1] if self._open else ()

    def enter(self, heading: Heading) -> None:
        for at, (other, _) in enumerate(self._open):
            if other.style == heading.style if heading.style else other.style or other.level >= heading.level:
                del self._open[at:]
                break
        titles = without_markup(self._text[heading.start : heading.end]).split(SEPARATOR)
        self._open.append((heading, tuple(dict.fromkeys([*self.titles, *filter(None, titles)]))))


def with_headings(text: str, elements: list[Element], *, plain: bool) -> list[Element | Heading]:
    """With `plain`, lines that only look like headings count too, unless the text marks its own."""
    is_marked = sum(element.kind == "heading" for element in elements) > 1
    is_counted = plain and not is_marked and all(number.search(text) for number in _FIRST_SECTIONS)
    found: list[Element | Heading] = []
    # Backwards, because a line is a heading only if something stands under it.
    for at in reversed(range(len(elements))):
        element = elements[at]
        if element.kind == "heading":
            found.append(_marked(text, element))
        elif plain and _may_open_section(text, element, elements[at - 1] if at else None):
            following = found[: -_MOST_IN_A_ROW - 2 : -1]
            found += _split(text, element, following, is_marked=is_marked, is_counted=is_counted)
        else:
            found.append(element)
    return found[::-1]


def denies(title: str) -> bool:
    """Whether a heading such as "Not covered" or "Do not" reverses what stands under it."""
    is_short = len(title.split()) <= _MOST_WORDS_OF_A_DENIAL and not title.endswith(("?", "？"))
    return is_short and rules_out(title)


def rules_out(words: str) -> bool:
    return has_denial(words) or bool(_FORBIDS.search(words))


def _marked(text: str, element: Element) -> Element | Heading:
    """A comment in a script, or a paragraph above a line of dashes, is a heading only to a parser."""
    line = _MARKED.match(text, element.start, element.end)
    assert line
    title = line[1].rstrip().removesuffix(" " + "#" * line[1].count("#")).rstrip()
    last = title.rpartition(SEPARATOR)[2]
    is_sentence = last.endswith((".", "!")) and last.count(" ") > 2 and SEPARATOR not in title
    if is_sentence or len(last) > _LONGEST_MARKED or len(text[element.start : element.end].splitlines()) > 2:
        return element._replace(kind="paragraph", depth=0)
    return Heading(line.start(1), line.start(1) + len(title), element.depth)


def _may_open_section(text: str, element: Element, previous: Element | None) -> bool:
    if element.kind not in ("paragraph", "item") or element.depth > (element.kind == "item"):
        return False
    if previous and text[max(previous.start, previous.end - 4) : previous.end].rstrip().endswith((":", "：")):
        return False
    if element.kind == "paragraph":
        return True
    # "2. Warranty" is a list item to a parser, and truly so when it comes straight after "1. Returns".
    follows_item = previous and previous.kind == "item" and _is_numbered(text, previous)
    is_one_line = previous and "\n" not in text[previous.start : previous.end].rstrip()
    return _is_numbered(text, element) and not (follows_item and is_one_line)


def _is_numbered(text: str, item: Element) -> bool:
    return text[item.start : item.start + 4].lstrip()[:1].isdigit()


def _split(
    text: str, element: Element, following: list[Element | Heading], *, is_marked: bool, is_counted: bool
) -> Iterator[Element | Heading]:
    """The element, or else its first line as a heading and its other lines as a paragraph. Last first."""
    opening = text[element.start : min(element.end, element.start + _LONGEST_QUESTION + 2)]
    line = opening.partition("\n")[0]
    rest = Element("paragraph", min(element.start + len(line) + 1, element.end), element.end)
    is_alone = rest.start == rest.end
    title = _BARE_NUMBER.sub("1. ", line, 1) if is_counted and _BARE_NUMBER.match(line) else line
    style = _style(title.strip(), is_alone=is_alone) if len(line) <= _LONGEST_QUESTION else ""
    if not style or (is_marked and style not in ("bold", "question")):
        yield element
        return
    below = following if is_alone else [rest]
    run = next((at for at, each in enumerate(below) if isinstance(each, Element)), len(below))
    body = below[run] if run < min(len(below), _MOST_IN_A_ROW) else None
    is_parent = run and style in ("plain", "capitals", "bold")
    if not isinstance(body, Element) or (run and style == "question") or not _is_body(text, body, element):
        yield element
        return
    yield from [] if is_alone else [rest]
    start = element.start + len(line) - len(line.lstrip())
    yield Heading(start, start + len(line.strip()), 0, f"{style} above {run}" if is_parent else style)


def _is_body(text: str, body: Element, heading: Element) -> bool:
    if body.kind == "item":
        return not (heading.kind == "item" and (body.depth > 1 or _is_numbered(text, body)))
    opens_sentence = not text[body.start : body.start + 20].lstrip()[:1].islower()
    return body.kind != "paragraph" or (opens_sentence and bool(_SENTENCE_END.search(text, body.start, body.end)))


def _style(line: str, *, is_alone: bool) -> str:
    """Empty unless the line looks like a heading."""
    if line.endswith(("?", "？", "?**")) and not _SENTENCE_END.search(line.rstrip("?？*").removeprefix("Q:")):
        return "question"
    if len(line) > _LONGEST_PLAIN or line.rstrip("*").endswith((".", "!", ",", ":", "！")):
        return ""
    bold = _BOLD.fullmatch(line)
    number = _NUMBER.match(line := bold[2] if bold else line)
    title = line[number.end() :] if number else line
    if _SAYS_SOMETHING.search(title) or not (title[:1].isalpha() or number) or title[:1].islower():
        return ""
    if bold:
        return "bold"
    if number:
        return (
            f"{number.lastgroup} {(number['word'] or number['unit'] or '').lower()}{number[0].strip('. ').count('.')}"
        )
    words = title.split()
    is_title_case = all(not word[0].islower() for word in words if len(word) > 4)
    is_short = len(words) <= (4 if is_alone else 2) and (title.isascii() or len(max(words, key=len)) <= 12)
    return "capitals" if title.isupper() else "plain" if is_short or (is_title_case and len(words) > 1) else ""
