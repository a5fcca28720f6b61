"""Reads a file of any known format, within limits of size, time and memory. Nothing that a file links to is fetched."""

import multiprocessing
import resource
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from pathlib import PurePath

from veche_pipeline.documents.formats.converted import Converted, UnreadableFile

FORMATS = {
    **dict.fromkeys((".md", ".markdown", ".txt"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".docx": "word",
    ".pdf": "pdf",
}
# What to save each as instead.
OTHER_FORMATS = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages"), ".docx"),
    **dict.fromkeys((".ppt", ".pptx"), ".pdf"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), ".csv"),
}
LARGEST_FILE_BYTES = 256 * 2**20
LONGEST_TEXT = 32 * 2**20

_MOST_MEMORY_BYTES = 3 * 2**30
_LEAST_SECONDS, _SECONDS_PER_MIB, _MOST_SECONDS = 60, 240, 900


def format_of(name: str, *, otherwise: str = "") -> str:
    """Raises UnreadableFile unless the name ends as one of FORMATS does, or the format is known `otherwise`."""
    suffix = PurePath(name).suffix.lower()
    if suffix in OTHER_FORMATS:
        raise UnreadableFile(f"is a {suffix} file. Save it as {OTHER_FORMATS[suffix]}.")
    if suffix not in FORMATS and not otherwise:
        raise UnreadableFile(f"is in no known format. A document's name ends in one of {', '.join(FORMATS)}.")
    return FORMATS.get(suffix, otherwise)


def check_size(size: int) -> None:
    if size > LARGEST_FILE_BYTES:
        raise UnreadableFile(f"has {size:,} bytes, and the limit is {LARGEST_FILE_BYTES:,}. Split it.")


class Converter:
    """Parses in a process of its own, so a file that crashes or exhausts a parser harms nothing else. Close it."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def convert(self, data: bytes, format_: str) -> Converted:
        """Blocks until the file is read. Raises UnreadableFile."""
        check_size(len(data))
        converted = _decode(data) if format_ == "text" else self._parse(data, format_)
        if len(converted.text) > LONGEST_TEXT:
            raise UnreadableFile(
                f"has {len(converted.text):,} characters, and the limit is {LONGEST_TEXT:,}. Split it."
            )
        return converted

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None

    def _parse(self, data: bytes, format_: str) -> Converted:
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        seconds = min(_LEAST_SECONDS + _SECONDS_PER_MIB * len(data) // 2**20, _MOST_SECONDS)
        try:
            return self._pool.submit(_parse_within_limits, data, format_, seconds).result()
        except (BrokenProcessPool, MemoryError):
            self.close()
            limits = f"{seconds} seconds and {_MOST_MEMORY_BYTES // 2**30} GiB of memory"
            raise UnreadableFile(f"could not be read within {limits}. It is damaged, or must be split.") from None


def _decode(data: bytes) -> Converted:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(f"is not UTF-8 text, at line {line}. Save it as UTF-8.") from None
    if "\0" in text:
        raise UnreadableFile("is not UTF-8 text. Save it as UTF-8.")
    return Converted(text.replace("\r\n", "\n").replace("\r", "\n"))


def _parse_within_limits(data: bytes, format_: str, seconds: int) -> Converted:
    if sys.platform == "linux":
        _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
        most = _MOST_MEMORY_BYTES if ceiling == resource.RLIM_INFINITY else min(_MOST_MEMORY_BYTES, ceiling)
        resource.setrlimit(resource.RLIMIT_AS, (most, ceiling))
    # An alarm that nothing handles ends the process, even inside a C library.
    signal.alarm(seconds)
    try:
        converted: Converted = import_module(f"{__package__}.{format_}").convert(data)
    except RecursionError:
        raise UnreadableFile("is nested too deeply to be read.") from None
    finally:
        signal.alarm(0)
    if not any(map(str.isalnum, converted.text)):
        raise UnreadableFile("holds no text.")
    return converted
