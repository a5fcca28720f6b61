"""Reads a Word file, with its tracked changes accepted."""

import re
import zipfile
from io import BytesIO
from xml.etree import ElementTree

import mammoth

from veche_pipeline.documents.formats.converted import Converted, UnreadableFile
from veche_pipeline.documents.formats.html import markdown_of

_LARGEST_UNPACKED_BYTES = 96 * 2**20
_MOST_COMPRESSION, _ANY_COMPRESSION_BYTES = 200, 2**20
_OLD_CONTAINER = bytes.fromhex("d0cf11e0")
_BODY_PART, _STYLES_PART = "word/document.xml", "word/styles.xml"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DEEPEST_INHERITANCE = 20
_PLAIN_NAME = re.compile(r"[\w .,()+&-]+")
_STYLES = """
p[style-name='Title'] => h1.title:fresh
p[style-name^='toc '] => !
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Bullet 2'] => ul|ol > li > ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
p[style-name='List Number 2'] => ul|ol > li > ol > li:fresh
"""


def convert(data: bytes) -> Converted:
    if data.startswith(_OLD_CONTAINER):
        raise UnreadableFile("is protected by a password, or is an old .doc file. Save it as .docx without a password.")
    try:
        _check_unpacked_size(data)
        html = mammoth.convert_to_html(
            _without_unseen_runs(data),
            style_map=_STYLES + _heading_styles(data),
            include_embedded_style_map=False,
            external_file_access=False,
            convert_image=lambda _: [],
        ).value
    except (UnreadableFile, MemoryError, RecursionError):
        raise
    except Exception as error:
        # The library has no error of its own. A damaged part raises whatever the code that reads it runs into.
        raise UnreadableFile(f"is damaged, or is not a Word file ({type(error).__name__}).") from None
    return Converted(markdown_of(html))


def _heading_styles(data: bytes) -> str:
    """A firm's template has heading styles with names of its own. Their outline level tells them, as it tells Word."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        if _STYLES_PART not in archive.namelist():
            return ""
        root = ElementTree.fromstring(archive.read(_STYLES_PART))
    styles = {style.get(f"{_W}styleId", ""): style for style in root.iterfind(f"{_W}style")}

    def level(name: str) -> str:
        for _ in range(_DEEPEST_INHERITANCE):
            if (style := styles.get(name)) is None:
                break
            if found := _value(style, f"{_W}pPr/{_W}outlineLvl"):
                return found
            name = _value(style, f"{_W}basedOn")
        return ""

    levels = {_value(style, f"{_W}name"): level(name) for name, style in styles.items()}
    return "".join(
        f"p[style-name='{name}'] => h{int(found) + 1}:fresh\n"
        for name, found in levels.items()
        if found in [*"012345"] and _PLAIN_NAME.fullmatch(name)
    )


def _without_unseen_runs(data: bytes) -> BytesIO:
    """The library reads hidden and doubly struck words like any others."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        body = archive.read(_BODY_PART) if _BODY_PART in archive.namelist() else b""
        if b":vanish" not in body and b":dstrike" not in body:
            return BytesIO(data)
        root = ElementTree.fromstring(body)
        for run in filter(_is_unseen, root.iter(f"{_W}r")):
            run.clear()
        with zipfile.ZipFile(file := BytesIO(), "w") as copy:
            for name in filter(_is_read, dict.fromkeys(archive.namelist())):
                copy.writestr(name, ElementTree.tostring(root) if name == _BODY_PART else archive.read(name))
    return file


def _is_unseen(run: ElementTree.Element) -> bool:
    marks = [*run.findall(f"{_W}rPr/{_W}vanish"), *run.findall(f"{_W}rPr/{_W}dstrike")]
    return any(mark.get(f"{_W}val") not in ("0", "false", "off") for mark in marks)


def _value(element: ElementTree.Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else str(found.get(f"{_W}val", ""))


def _is_read(part: str) -> bool:
    return not part.startswith(("word/media/", "word/embeddings/"))


def _check_unpacked_size(data: bytes) -> None:
    """No part unpacks to more than it declares. Pictures and attachments are never unpacked."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if _is_read(part.filename)]
    size = sum(part.file_size for part in parts)
    if size > _LARGEST_UNPACKED_BYTES:
        raise UnreadableFile(f"unpacks to {size:,} bytes, and the limit is {_LARGEST_UNPACKED_BYTES:,}. Split it.")
    if size > max(_ANY_COMPRESSION_BYTES, _MOST_COMPRESSION * sum(part.compress_size for part in parts)):
        raise UnreadableFile(f"unpacks to more than {_MOST_COMPRESSION} times its size, which no real document does.")
