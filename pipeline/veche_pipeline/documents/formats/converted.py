"""What reading a file gives."""

from typing import NamedTuple


class Converted(NamedTuple):
    text: str  # Markdown or plain text. A form feed ends each page.
    unread_pages: tuple[int, ...] = ()


class UnreadableFile(Exception):
    """Its message completes a sentence that begins with the file's name."""
