"""The files in a task's documents: whole ones, and the new side of each hunk of a unified diff."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from veche_schemas.v1.task_pb2 import Document, Task

_DIFF_START = re.compile(r"^(?:diff --git |\+\+\+ .*\r?\n@@|@@ -\d)", re.MULTILINE)
_HUNK = re.compile(r"@@ -\d+(?:,(?P<old>\d+))? \+(?P<start>\d{1,9})(?:,(?P<new>\d{1,9}))? @@")
_FILE_NAME = re.compile(r"\S+\.\w{1,5}")
_PYTHON_LINE = re.compile(
    r"^[ \t]*(?:import [\w.]+(?:,| as |[ \t]*\r?$)|from [\w.]+ import |(?:async )?def \w+\(|class \w+[:(]"
    r"|(?:\w+ = )?(?:await )?[a-z_][\w.]*\()",
    re.MULTILINE,
)
_TEST_PATH = re.compile(r"(?:^|/)(?:tests?/|test_[^/]*$|[^/]*_tests?\.py$|tests\.py$|conftest\.py$)")


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    added: bool = True
    follows_removal: bool = False


@dataclass
class SourceFile:
    ref: str
    path: str
    is_python: bool
    from_diff: bool
    hunks: list[list[Line]] = field(default_factory=list)

    @property
    def is_test(self) -> bool:
        return bool(_TEST_PATH.search(self.path.replace("\\", "/")))


def source_files(task: Task) -> list[SourceFile]:
    return [source for document in task.documents for source in _files(document)]


def _files(document: Document) -> Iterator[SourceFile]:
    text = document.text.removeprefix("\ufeff")
    name = next((label for label in (document.title, document.id) if _FILE_NAME.fullmatch(label)), "")
    if _DIFF_START.search(text) and not (_is_python(name) and not _DIFF_START.match(text)):
        yield from _diff_files(document, text)
    elif text.strip():
        is_python = _is_python(name) if name else bool(_PYTHON_LINE.search(text))
        lines = [Line(number, line) for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1)]
        yield SourceFile(document.id, name or document.id, is_python, False, [lines])


def _diff_files(document: Document, text: str) -> Iterator[SourceFile]:
    """A hunk runs to the next header, whatever its counts say, since redaction and pasting both change them."""
    rows = re.split(r"\r?\n", text)
    source: SourceFile | None = None
    hunk: list[Line] | None = None
    number, removed = 0, False
    for previous, row, following in zip(["", *rows], rows, [*rows[1:], ""], strict=False):
        if row.startswith("+++ ") and previous.startswith("--- ") and following.startswith("@@"):
            path = _path(previous if _path(row) == "/dev/null" else row)
            source, hunk = SourceFile(document.id, path, _is_python(path), True), None
            yield source
        elif row.startswith("@@"):
            if source is None:
                source = SourceFile(document.id, document.title or document.id, True, True)
                yield source
            header = _HUNK.match(row)
            hunk, number, removed = [], int(header["start"]) if header else 1, False
            source.hunks.append(hunk)
        elif row.startswith("diff "):
            hunk = None
        elif row.startswith("-"):
            removed = True
        elif hunk is not None and row[:1] in ("+", " ", ""):
            # Python ends a line at a lone carriage return, though a diff does not.
            hunk.extend(Line(number, text, row.startswith("+"), removed) for text in row[1:].split("\r"))
            number, removed = number + 1, False


def _path(header: str) -> str:
    return re.sub(r"^[ab]/", "", header[4:].split("\t")[0].strip().strip('"'))


def _is_python(path: str) -> bool:
    return path.lower().endswith((".py", ".pyi", ".pyw"))
