"""What a Qdrant server and a Qdrant Edge replica both do for us."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol
from uuid import UUID

from veche_pipeline.memory.store.rows import Floats, Place
from veche_pipeline.text import terms
from veche_pipeline.text.language import is_english, is_surely_english
from veche_pipeline.text.word_forms import grams, inflects

DENSE, LEXICAL = "dense", "lexical"
# Stands for "never" in `expires`, and for "not active" in `gate`.
BEYOND = 10**12

# Raise it when a text gives other terms than before. An index that outlives its processes then fills up again.
TERMS_VERSION = 2
# The revision of a scope that is held, but whose points must all be written again.
OUTDATED = -1
# Every text in another language has this term, with a weight so small that it only fills a search's spare places.
NOT_ENGLISH = "#"

_NOT_ENGLISH_WEIGHT, _GRAM_WEIGHT = 1e-3, 0.2
_K1, _B, _TYPICAL_TERMS = 1.2, 0.5, 16


@dataclass(frozen=True, slots=True)
class Point:
    place: Place
    dense: Floats
    # BM25 weights by term number, without IDF.
    lexical: dict[int, float]
    scope: str
    # The clearance that opens it while it is active, and otherwise BEYOND.
    gate: int
    kind: int
    expires: float
    observed: int

    def payload(self) -> dict[str, object]:
        return {
            "scope": self.scope,
            "gate": self.gate,
            "kind": self.kind,
            "expires": self.expires,
            "observed": self.observed,
        }


@dataclass(frozen=True, slots=True)
class Search:
    scopes: Sequence[str]
    dense: Floats
    # False when the embedder does not know the language, which leaves only the terms to go by.
    trust_dense: bool
    terms: Sequence[int]
    # From and until, in seconds. Only memories that were observed then are found.
    period: tuple[int, int] | None
    clearance: int
    # None means all.
    kinds: Collection[int] | None
    now: float
    limit: int
    near_limit: int
    # To read the past: points that count as eligible although they no longer are, and the reverse.
    include: Sequence[Place] = ()
    exclude: Sequence[Place] = ()


class Index(Protocol):
    """Raises Unavailable while a server is away. Every write is safe to repeat."""

    # Whether other processes write to it too.
    shared: bool

    async def revision(self, scope: str) -> int:
        """How far it has followed the log for this scope. Zero at first, and OUTDATED after an upgrade."""

    async def apply(self, scope: str, revision: int, points: Sequence[Point], removed: Sequence[Place]) -> None:
        """The revision is recorded last."""

    async def search(self, search: Search) -> tuple[list[Place], list[Place]]:
        """The best eligible points by dense and lexical rank fused, and the nearest ineligible ones in scope."""

    async def holds(self, places: Sequence[Place]) -> int:
        """How many of these it has."""

    async def drop(self) -> None:
        """Deletes all that it holds. Only `close` may follow."""

    async def close(self) -> None: ...


def point_id(place: Place) -> UUID:
    return UUID(int=place.thread << 32 | place.position)


def place_at(id_: UUID) -> Place:
    return Place(id_.int >> 32, id_.int & 0xFFFFFFFF)


def word_weights(text: str) -> dict[str, float]:
    counts = Counter(terms(text, unigrams=True))
    damping = _K1 * (1 - _B + _B * counts.total() / _TYPICAL_TERMS)
    return {term: count * (_K1 + 1) / (count + damping) for term, count in counts.items()}


def term_weights(text: str) -> dict[str, float]:
    """With the runs of letters that find other forms of its words, unless it is plainly English."""
    weights = word_weights(text)
    if is_surely_english(text):
        return weights
    weights |= dict.fromkeys(gram_terms(weights), _GRAM_WEIGHT)
    return weights if is_english(text) else weights | {NOT_ENGLISH: _NOT_ENGLISH_WEIGHT}


def gram_terms(found: Iterable[str]) -> list[str]:
    return [f"#{gram}" for gram in grams(filter(inflects, found))]


def term_number(term: str, tenant_salt: int) -> int:
    return zlib.crc32(term.encode(), tenant_salt)


def salt_of(tenant: str) -> int:
    """Gives each tenant its own posting lists, so that a large one does not slow a small one."""
    return zlib.crc32(tenant.encode())
