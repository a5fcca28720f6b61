"""What earlier imports of a document mean for the next one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import unquote

from veche_pipeline.documents.excerpts import Excerpt
from veche_pipeline.memory.store.log import is_open
from veche_pipeline.memory.store.scopes import folded
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_RETRACTED, Memory


def decided_by_people(passages: Sequence[Memory]) -> list[Memory]:
    """Those that a person retracted or corrected, which the file must not bring back."""
    corrected = {passage.standing.version_of for passage in passages}
    return [
        passage
        for passage in passages
        if not passage.standing.version_of and (passage.status == MEMORY_STATUS_RETRACTED or passage.id in corrected)
    ]


def earlier_copies(
    by_file: Mapping[str, list[Memory]], text: str, *, name: str, reference: str
) -> dict[str, list[Memory]]:
    """The imports, known only by their path, whose place the document `name` takes or has taken.

    That is the same file, or one of the same file name from before documents had names. The text must still say all
    that such a file said, or half of it if the document is named and no other file is like it.
    """
    same = {reference: by_file[reference]} if reference in by_file else {}
    namesakes = {
        file: passages
        for file, passages in by_file.items()
        if _file_name(file) == _file_name(reference) and not passages[0].origin.document
        if not (same and any(map(is_open, passages)))
    }
    said = {folded(line.strip("# ")) for line in text.split("\n")} if namesakes else set()
    least = 0.5 if len(namesakes) == 1 and not name.startswith("file://") else 1
    return same | {file: passages for file, passages in namesakes.items() if _share_said(passages, said) >= least}


def without_rejected(excerpts: Iterable[Excerpt], earlier: Sequence[Memory]) -> Iterator[Excerpt]:
    """Passages without an origin were cut otherwise, so what a person rejected of those is taken out by its words."""
    rejected = [passage.text for passage in decided_by_people(earlier) if not passage.origin.document]
    for excerpt in excerpts:
        body = excerpt.body
        for text in rejected:
            heading, _, words = text.partition("\n")
            body = body.replace(words if words and heading in excerpt.headings else text, "").strip()
        if body:
            yield excerpt._replace(body=body)


def _file_name(reference: str) -> str:
    return unquote(reference.rpartition("/")[2])


def _share_said(passages: Sequence[Memory], said: set[str]) -> float:
    texts = [passage.text.split("\n") for passage in [*filter(is_open, passages)] or passages]
    lines = [folded(line.strip("# ")) for text in texts for line in text]
    return sum(line in said for line in lines) / (len(lines) or 1)
