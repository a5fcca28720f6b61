"""Cuts text and Markdown files into memory records."""

import re
from collections.abc import Iterator
from pathlib import Path

from veche_pipeline.text import sentences
from veche_schemas.errors import CannotStart
from veche_schemas.files import files_under, read_text

_SUFFIXES = (".md", ".markdown", ".txt")
_PASSAGE = 1000
_HEADING = re.compile(r"#{1,6}[ \t]+(\S.*)")
_UNDERLINED = re.compile(r"(\w.*)\n(?:={2,}|-{2,})")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ \t-].*\n){1,200}?---\n")


def is_prose(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _SUFFIXES


def read_passages(path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    """One memory for each passage. A file is a thread, so a hit brings up its neighbours."""
    files = [file for file in files_under(path) if is_prose(file)] if path.is_dir() else [path]
    if not files:
        raise CannotStart(f"{path} holds no {', '.join(_SUFFIXES)} file.")
    for file in files:
        for line, text in _passages(read_text(file), markdown=file.suffix.lower() != ".txt"):
            yield line, {"text": text, "source_ref": file.as_uri(), "thread": file.as_uri()[-200:]}


def _passages(text: str, *, markdown: bool) -> Iterator[tuple[int, str]]:
    """Paragraphs, each under the heading that says what it is about."""
    title = ""
    for line, paragraph in _paragraphs(text, markdown=markdown):
        if markdown and (heading := _HEADING.fullmatch(paragraph) or _UNDERLINED.fullmatch(paragraph)):
            title = heading[1].rstrip("# ")[:200]
        elif any(character.isalnum() for character in paragraph):
            yield from ((line, f"{title}\n{piece}".lstrip()) for piece in _pieces(paragraph))


def _paragraphs(text: str, *, markdown: bool) -> Iterator[tuple[int, str]]:
    if markdown:
        text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    held: list[str] = []
    fenced = False
    for number, line in enumerate(map(str.rstrip, text.split("\n")), start=1):
        fenced ^= markdown and line.lstrip().startswith("```")
        is_heading = markdown and not fenced and bool(_HEADING.match(line))
        if held and (is_heading or not (line or fenced)):
            yield number - len(held), "\n".join(held)
            held = []
        if is_heading:
            yield number, line
        elif line or fenced:
            held.append(line)
    if held:
        yield text.count("\n") + 2 - len(held), "\n".join(held)


def _pieces(paragraph: str) -> Iterator[str]:
    piece = ""
    for sentence in sentences(paragraph) if len(paragraph) > _PASSAGE else [paragraph]:
        if piece and len(piece) + len(sentence) > _PASSAGE:
            yield piece
            piece = ""
        piece = f"{piece} {sentence}".lstrip()
    yield piece
