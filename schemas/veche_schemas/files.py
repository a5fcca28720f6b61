"""The files and folders that people name. What cannot be read raises CannotStart."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from veche_schemas.errors import CannotStart


def read_bytes(path: Path) -> bytes:
    """The path `-` is standard input."""
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise CannotStart(f"{path}: {error.strerror}.") from error


def read_text(path: Path) -> str:
    return as_text(read_bytes(path), path)


def as_text(content: bytes, path: Path) -> str:
    """Every line ends in a line feed. A byte that is not UTF-8 becomes a surrogate, so only its record is refused."""
    text = content.decode("utf-8-sig", errors="surrogateescape")
    if "\0" in text[:8]:
        raise CannotStart(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def files_under(folder: Path) -> Iterator[Path]:
    """Links are followed and hidden names skipped, which is how Kubernetes lays out a mounted ConfigMap."""
    visited = set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        if (place := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def _refuse(error: OSError) -> None:
    """Passing over a folder would drop its rules, or retire its memories, in silence."""
    raise CannotStart(f"{error.filename}: {error.strerror}.") from error
