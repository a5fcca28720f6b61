"""What reading a file gives."""

import re
from typing import NamedTuple

_HEADING_MARK = re.compile(r"^(?=#+ )", re.MULTILINE)


class Converted(NamedTuple):
    text: str  # Markdown or plain text. A form feed ends each page.
    unread_pages: tuple[int, ...] = ()


class UnreadableFile(Exception):
    """Its message completes a sentence that begins with the file's name."""


def escaped(paragraph: str) -> str:
    """Markdown would take a line such as "# of guests" for a heading."""
    return _HEADING_MARK.sub(r"\\", paragraph)
