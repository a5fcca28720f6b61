"""Seeded notes and questions, with word frequencies like those of real text."""

import itertools
import random
from collections.abc import Sequence

_SPEAKERS = ("Ana", "Bo")
_TURNS = 24
_FILLERS = ["the", "a", "of", "in", "we", "was", "to", "and", "my", "with"]


class Corpus:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        """`vocabulary` has the commonest words first."""
        self._random = random.Random(1)
        self._vocabulary = vocabulary
        self._weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(vocabulary))))

    def notes(self, count: int, *, user: str, threads: bool = False) -> list[dict[str, str]]:
        """Of 8 to 20 words. With `threads` they are turns of conversations, and otherwise facts."""
        notes = []
        for number in range(count):
            note = {"id": f"{user}-{number}", "tenant": "bench", "user": user, "source": "user", "kind": "fact"}
            if threads:
                note |= {"kind": "episode", "thread": f"chat-{number // _TURNS}", "author": _SPEAKERS[number % 2]}
            words = self._random.choices(self._vocabulary, cum_weights=self._weights, k=self._random.randint(4, 10))
            text = " ".join(f"{self._random.choice(_FILLERS)} {word}" for word in words)
            notes.append(note | {"text": f"{text.capitalize()}."})
        return notes

    def questions(self, count: int, notes: Sequence[dict[str, str]]) -> list[str]:
        """Each takes three words from one note."""
        chosen = (self._random.choice(notes)["text"].rstrip(".").split()[1::2] for _ in range(count))
        return ["What about the {} and {} of {}?".format(*self._random.sample(words, 3)) for words in chosen]
