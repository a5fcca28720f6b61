"""The files in a task's documents: whole ones, and the new side of each hunk of a unified diff."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from veche_schemas.v1.task_pb2 import Document, Task

MOST_CHARACTERS = 2_000_000

_DIFF_START = re.compile(r"^(?:diff --(?:git|cc) |--- .*\n\+\+\+ |\+\+\+ .*\n@@|@@ -\d)", re.MULTILINE)
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(?P<start>\d{1,9})(?:,(?P<length>\d{1,9}))? @@")
_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w{0,9}")
_DEFINITION = r"import [\w.]+(?:,| as |[ \t]*\r?$)|from [\w.]+ import |(?:async )?def \w+\(|class \w+[:(]"
_MODULE_LINE = re.compile(rf"^(?:{_DEFINITION})", re.MULTILINE)
_PYTHON_LINE = re.compile(rf"^[ \t]*(?:{_DEFINITION}|(?:\w+ = )?(?:await )?[a-z_][\w.]*\()", re.MULTILINE)
_SHEBANG = re.compile(r"#!.*python")
_TEST_PATH = re.compile(r"(?:^|/)(?:tests?/|test_[^/]*$|[^/]*_tests?\.py$|tests\.py$|conftest\.py$)")
_LINES_OF_CONTEXT = 3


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
    is_whole: bool = False
    hunks: list[list[Line]] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unread: str = ""  # Why some of its change is missing from `hunks`, worded to follow its path.

    @property
    def is_test(self) -> bool:
        return bool(_TEST_PATH.search(self.path.replace("\\", "/")))

    @property
    def added(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk if line.added]


def source_files(task: Task) -> list[SourceFile]:
    """Python beyond MOST_CHARACTERS is left unread, since a syntax tree is many times the size of its text."""
    sources = [source for document in task.documents for source in _files(document)]
    room = MOST_CHARACTERS
    for source in (each for each in sources if each.is_python):
        if (size := sum(len(line.text) + 1 for hunk in source.hunks for line in hunk)) <= room:
            room -= size
        else:
            source.hunks, source.unread = [], f"is beyond the {MOST_CHARACTERS:,} characters that one review reads"
    return sources


def _files(document: Document) -> Iterator[SourceFile]:
    text = document.text.removeprefix("\ufeff")
    name = next((label for label in (document.title, document.id) if _FILE_NAME.fullmatch(label)), "")
    start = _DIFF_START.search(text)
    # A Python file may hold a diff in a string.
    if start and not (start.start() and (_is_python(name) or _MODULE_LINE.search(text, 0, start.start()))):
        yield from _diff_files(document, re.split(r"\r?\n", text[start.start() :]))
    elif text.strip():
        is_python = _is_python(name) if name else bool(_PYTHON_LINE.search(text))
        lines = [Line(number, line) for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1)]
        source = SourceFile(document.id, name or document.id, is_python or bool(_SHEBANG.match(text)), False, True)
        source.hunks.append(lines)
        if not source.is_python and _HUNK.search(text):
            source.unread = "holds a diff that is indented, quoted or coloured"
        yield source


def _diff_files(document: Document, rows: list[str]) -> Iterator[SourceFile]:
    starts = [at for at in range(1, len(rows)) if _starts_a_file(rows, at)]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        if source := _diff_file(document, rows[start:end]):
            yield source


def _starts_a_file(rows: list[str], at: int) -> bool:
    if rows[at].startswith("diff "):
        return True
    is_header = rows[at].startswith("--- ") and [row[:2] for row in rows[at + 1 : at + 3]] == ["++", "@@"]
    return is_header and not rows[at - 1].startswith(("index ", "diff "))


def _diff_file(document: Document, rows: list[str]) -> SourceFile | None:
    """None when no content changed, as with a new mode or an empty file."""
    starts = [at for at, row in enumerate(rows) if row.startswith("@@")]
    header = rows[: starts[0]] if starts else rows
    old, new = _named(header, "--- ", "rename from ", "copy from "), _named(header, "+++ ", "rename to ", "copy to ")
    path = (old if new == "/dev/null" else new) or _named(header, "diff --git ").rpartition(" b/")[2]
    source = SourceFile(document.id, path or document.title or document.id, not path or _is_python(path), True)
    source.is_whole = old == "/dev/null"
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        _add_hunk(source, rows[start], rows[start + 1 : end])
    source.is_python |= any(line.number == 1 and bool(_SHEBANG.match(line.text)) for line in source.added[:1])
    if source.is_python and old and not source.is_whole and not _is_python(old):
        source.unread = "becomes Python by its new name, and the diff does not show all of it"
    elif not starts and any(row.startswith(("+++ ", "Binary files ", "GIT binary patch")) for row in header):
        source.unread = "has changes that the diff does not show"
    return source if starts or source.unread else None


def _add_hunk(source: SourceFile, heading: str, rows: list[str]) -> None:
    """A hunk runs to the next header, whatever its counts say, since redaction and pasting both change them."""
    header = _HUNK.match(heading)
    hunk: list[Line] = []
    number, removed = int(header["start"]) if header else 1, False
    for row in rows:
        if row.startswith("-"):
            source.removed.append(row[1:])
            removed = True
        elif row[:1] in ("+", " ", ""):
            # Python ends a line at a lone carriage return, though a diff does not.
            hunk.extend(Line(number, text, row.startswith("+"), removed) for text in row[1:].split("\r"))
            number, removed = number + 1, False
    source.hunks.append(hunk)
    if heading.startswith("@@@") or not any(row.startswith(("+", "-")) for row in rows):
        source.unread = "is not in the unified format, with a + or a - before each changed line"
    elif header and len(hunk) + _LINES_OF_CONTEXT < int(header["length"] or 1):
        source.unread = "has a hunk that is cut short"


def _named(header: list[str], *labels: str) -> str:
    """The path after the first of the labels that the header has."""
    paths = (row.removeprefix(label) for label in labels for row in header if row.startswith(label))
    return re.sub(r"^[ab]/", "", next(paths, "").split("\t")[0].strip().replace('"', ""))


def _is_python(path: str) -> bool:
    return path.lower().endswith((".py", ".pyi", ".pyw"))
