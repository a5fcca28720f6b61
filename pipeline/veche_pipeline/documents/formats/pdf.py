"""Reads the words of a PDF, with where and how each is printed."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from veche_pipeline.documents.formats.converted import Converted, UnreadableFile
from veche_pipeline.documents.formats.pdf_layout import Box, without_margins
from veche_pipeline.documents.formats.pdf_markdown import markdown_of_pages

_MOST_PAGES = 10_000
_WORD = re.compile(r"[^\s\x02]*\x02|[^\s\x02]+")  # PDFium gives a hyphen that ends a line as \x02.
_LONE_MARKER = re.compile(r"[^\w$€£%—–-]|\(?\w{1,3}\)|\d{1,2}(?:\.\d{1,2})*\.")
# Word prints its bullets in a symbol font, whose characters are in the private area.
_SPELLINGS = str.maketrans(
    {"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl", "\x7f": "•", "\uf0b7": "•", "\uf0a7": "•"}
)
# In ems: a wider gap than this parts two cells, and no space in a line is as wide.
_CELL_GAP, _NARROW_CELL_GAP = 0.85, 0.2
_LARGEST_RAISED = 0.9  # As a share of the size of its word.


def convert(data: bytes) -> Converted:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > _MOST_PAGES:
                raise UnreadableFile(f"has {len(document):,} pages, and the limit is {_MOST_PAGES:,}. Split it.")
            read = [_read(page) for page in document]
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableFile("is protected by a password. Save a copy without one.") from None
        raise UnreadableFile("is damaged, or is not a PDF.") from None
    pages = without_margins([boxes for boxes, _ in read])
    pictures = tuple(
        n for n, (boxes, (_, has_picture)) in enumerate(zip(pages, read, strict=True), 1) if has_picture and not boxes
    )
    if pictures and not any(pages):
        raise UnreadableFile("is a scan: its pages are pictures, with no text. Run it through OCR first.")
    return Converted(markdown_of_pages(pages), pictures)


def _read(page: pdfium.PdfPage) -> tuple[list[Box], bool]:
    """The page's stretches of text, in the order that they were written, and whether it has a picture."""
    with closing(page), closing(page.get_textpage()) as text:
        return list(_stretches(text.raw, page.get_height())), any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))


def _stretches(page: object, height: float) -> Iterator[Box]:
    codes = [raw.FPDFText_GetUnicode(page, at) for at in range(raw.FPDFText_CountChars(page))]
    text = "".join([chr(code) if 0 < code <= 0x10FFFF else " " for code in codes])
    # Where a PDF prints its spaces, a gap without one parts two cells, however narrow it is.
    spaces = [at for at, code in enumerate(codes) if code == ord(" ")]
    gaps = {at + 1 for at in spaces if raw.FPDFText_IsGenerated(page, at) == 1}
    gaps = gaps if 2 * len(gaps) < len(spaces) else set()
    first, last, held = raw.FS_RECTF(), raw.FS_RECTF(), None
    for word in _WORD.finditer(text):
        raw.FPDFText_GetLooseCharBox(page, word.start(), first)
        raw.FPDFText_GetLooseCharBox(page, word.end() - 1, last)
        left, right = min(first.left, last.left), max(first.right, last.right)
        words = word[0] if last.bottom <= first.bottom else _with_exponent(page, word)
        words = words.translate(_SPELLINGS)
        if not words.isascii():
            words = words.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        widest = _NARROW_CELL_GAP if word.start() in gaps else _CELL_GAP
        if held and _continues(held, left, right, height - (first.top + first.bottom) / 2, widest):
            held.text, held.left, held.right = f"{held.text} {words}", min(held.left, left), max(held.right, right)
            held.is_bold = held.is_bold and _is_bold(page, word.start())
            continue
        yield from [held] if held else []
        size, is_bold = _size(page, word.start()), _is_bold(page, word.start())
        held = Box(words, left, right, height - first.top, height - first.bottom, size, is_bold)
        held.is_in_margin = not 0.09 < (held.top + held.bottom) / 2 / height < 0.91
    yield from [held] if held else []


def _with_exponent(page: object, word: re.Match[str]) -> str:
    """A raised number, such as a footnote's, must not become the last digit of an amount."""
    digits, size = range(word.start() + len(word[0].rstrip("0123456789")), word.end()), _size(page, word.start())
    raised = next((at for at in digits if _size(page, at) < _LARGEST_RAISED * size), None)
    return word[0] if raised is None else f"{word.string[word.start() : raised]}^{word.string[raised : word.end()]}"


def _continues(line: Box, left: float, right: float, middle: float, widest_gap: float) -> bool:
    gap = max(left - line.right, line.left - right) / line.size
    return line.top <= middle <= line.bottom and gap < (3 if _LONE_MARKER.fullmatch(line.text) else widest_gap)


def _size(page: object, at: int) -> float:
    """In points, as printed. Some programs set every font to size 1 and scale it."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(page, at, matrix)
    return max(round(2 * raw.FPDFText_GetFontSize(page, at) * math.hypot(matrix.c, matrix.d)) / 2, 1.0)


def _is_bold(page: object, at: int) -> bool:
    name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(page, at, name, len(name), None)
    return any(weight in name.value.lower() for weight in (b"bold", b"black", b"cmbx", b"-medi"))
