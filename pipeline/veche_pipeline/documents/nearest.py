"""The stretches of a task's documents that share the most words with a query."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from veche_pipeline.text import estimate_tokens, sentences, terms
from veche_schemas.v1.task_pb2 import Document

_PASSAGE_CHARACTERS = 600


def nearest_passages(documents: Sequence[Document], query: str, *, tokens: int) -> list[Document]:
    """Verbatim slices under their documents' ids, best first, that fit in `tokens`."""
    wanted = set(terms(query))
    passages = [(document, text) for document in documents for text in _passages(document.text)]
    shared = [wanted.intersection(terms(f"{document.title[:200]} {text}")) for document, text in passages]
    spread = Counter(term for found in shared for term in found)
    scores = [math.fsum(math.log(1 + len(passages) / spread[term]) for term in found) for found in shared]
    chosen: list[Document] = []
    for at in sorted(range(len(passages)), key=lambda at: -scores[at]):
        document, text = passages[at]
        tokens -= estimate_tokens(document.title[:200] + text)
        if tokens < 0 and chosen:
            break
        chosen.append(Document(id=document.id, title=document.title[:200], text=text, source=document.source))
    return chosen


def _passages(text: str) -> Iterator[str]:
    start = end = 0
    for sentence in sentences(text):
        end = text.index(sentence, end) + len(sentence)
        if end - start >= _PASSAGE_CHARACTERS:
            yield text[start:end].strip()
            start = end
    if end > start:
        yield text[start:end].strip()
