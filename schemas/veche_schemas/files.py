"""The files and folders that people name. What cannot be read raises CannotStart."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from veche_schemas.errors import CannotStart


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The path `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            yield file
    except OSError as error:
        raise CannotStart(f"{path}: {error.strerror}.") from error


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        return file.read()


def read_text(path: Path) -> str:
    return "".join(text_blocks([read_bytes(path)], path))


def text_blocks(blocks: Iterable[bytes], path: Path) -> Iterator[str]:
    """Every line ends in a line feed. A byte that is not UTF-8 becomes a surrogate, so only its record is refused."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")("surrogateescape"), translate=True)
    for number, block in enumerate(blocks):
        text = decoder.decode(block if number else block.removeprefix(codecs.BOM_UTF8))
        if not number and "\0" in text[:8]:
            raise CannotStart(f"{path} is not UTF-8 text. Save it as UTF-8.")
        yield text
    yield decoder.decode(b"", final=True)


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
