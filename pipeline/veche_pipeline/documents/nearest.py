"""The excerpts of a task's documents that share the most words with a query."""

import math
from collections import Counter
from collections.abc import Sequence

from veche_pipeline.documents.excerpts import excerpts_of
from veche_pipeline.text import estimate_tokens, terms
from veche_schemas.v1.task_pb2 import Document


def nearest_passages(documents: Sequence[Document], query: str, *, tokens: int) -> list[Document]:
    """Excerpts under their documents' ids, best first, that fit in `tokens`. Each opens with the headings above it."""
    wanted = set(terms(query))
    passages = [(document, excerpt.text) for document in documents for excerpt in excerpts_of(document.text)]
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
