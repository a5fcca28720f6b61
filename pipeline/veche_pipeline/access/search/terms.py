"""What the index holds of a word or a value: a short digest.

PostgreSQL never removes a key from a GIN index, so a word stored as it is written would outlive its erasure. The digest
includes the tenant, so one tenant's size does not slow another's search.
"""

import hashlib
from binascii import b2a_base64
from collections.abc import Iterable
from typing import Literal

from veche_pipeline.text import lexicon
from veche_schemas.errors import Invalid

Kind = Literal["task", "memory"]

MOST_INDEXED_CHARACTERS = 200_000
MOST_QUERY_CHARACTERS = 500
_MOST_WORDS = 50_000  # A tsvector holds a megabyte.


class Terms:
    """All that one entry is found by, or all that one search asks for."""

    def __init__(self, tenant: str, kind: Kind) -> None:
        self.tenant, self.kind = tenant, kind
        self._prefix = f"{tenant}\0{kind}\0"
        self._groups: list[list[str]] = []

    def add(self, field: str, *alternatives: str) -> None:
        """An entry has every alternative, and a search wants any of them."""
        self._groups.append([self._digest(field, value) for value in alternatives])

    def add_text(self, texts: Iterable[str]) -> None:
        """Stop words count too, since "Will" may be a name and "IT" a department."""
        text = "\n".join(_up_to(MOST_INDEXED_CHARACTERS, texts))
        found = [*lexicon.STOP_WORDS.intersection(lexicon.words(text)), *lexicon.terms(text, unigrams=True)]
        self.add("", *[*dict.fromkeys(found)][:_MOST_WORDS])

    def require_words(self, query: str) -> None:
        """Every word, in any form. Stop words count only if there are no others."""
        if len(query) > MOST_QUERY_CHARACTERS:
            raise Invalid(f"is longer than {MOST_QUERY_CHARACTERS} characters", field="q")
        if query.strip():
            for term in dict.fromkeys(lexicon.terms(query) or lexicon.words(query) or [query]):
                self.add("", term)

    def as_vector(self) -> str:
        return " ".join([self._digest("any", ""), *(term for group in self._groups for term in group)])

    def as_query(self) -> str:
        return " & ".join(f"({' | '.join(group)})" for group in self._groups) or self._digest("any", "")

    def _digest(self, field: str, value: str) -> str:
        digest = hashlib.blake2b(f"{self._prefix}{field}\0{value}".encode(), digest_size=6).digest()
        return b2a_base64(digest, newline=False).decode()


def _up_to(characters: int, texts: Iterable[str]) -> Iterable[str]:
    for text in texts:
        yield text[:characters]
        if (characters := characters - len(text)) <= 0:
            return
