"""Reads a Word file, with its tracked changes accepted."""

import zipfile
from io import BytesIO

import mammoth

from veche_pipeline.documents.formats.converted import Converted, UnreadableFile
from veche_pipeline.documents.formats.html import markdown_of

_LARGEST_UNPACKED_BYTES = 96 * 2**20
_MOST_COMPRESSION, _ANY_COMPRESSION_BYTES = 200, 2**20
_OLD_CONTAINER = bytes.fromhex("d0cf11e0")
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
            BytesIO(data),
            style_map=_STYLES,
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


def _check_unpacked_size(data: bytes) -> None:
    """No part unpacks to more than it declares. Pictures and attachments are never unpacked."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = [
            part for part in archive.infolist() if not part.filename.startswith(("word/media/", "word/embeddings/"))
        ]
    size = sum(part.file_size for part in parts)
    if size > _LARGEST_UNPACKED_BYTES:
        raise UnreadableFile(f"unpacks to {size:,} bytes, and the limit is {_LARGEST_UNPACKED_BYTES:,}. Split it.")
    if size > max(_ANY_COMPRESSION_BYTES, _MOST_COMPRESSION * sum(part.compress_size for part in parts)):
        raise UnreadableFile(f"unpacks to more than {_MOST_COMPRESSION} times its size, which no real document does.")
