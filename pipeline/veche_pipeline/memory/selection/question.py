"""A question, and the cues in it."""

from dataclasses import dataclass
from typing import Self

from veche_pipeline.memory.rows import Floats
from veche_pipeline.text import is_english, terms

_MOST_TERMS = 64


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    vector: Floats
    terms: list[str]
    english: bool

    @classmethod
    def parse(cls, text: str, vector: Floats) -> Self:
        return cls(text, vector, list(dict.fromkeys(terms(text, unigrams=True)))[:_MOST_TERMS], is_english(text))
