"""A question, and the cues in it: the words to look for, and the time that it is about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Self

from veche_pipeline.memory.store.rows import Floats
from veche_pipeline.models.small.word_table import WordTable
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.asked_time import AskedTime, asked_time
from veche_pipeline.text.language import search_terms
from veche_pipeline.text.tenses import IRREGULAR_VERBS

_MOST_TERMS = 128
_LONGEST = 4000
_ASKS_WHEN = re.compile(r"when|how long|(?:in |on )?(?:what|which) (?:year|month|day|date)", re.IGNORECASE)
_ASKS_NAME = re.compile(r"where|who|which", re.IGNORECASE)
# Words that frame a question, and are seldom in its answer.
_FRAMING = frozenset(terms("kind sort thing many often say said mention according"))
# The stemmer does not know that "did she win" is answered by "I won".
_IRREGULAR = [*map(" ".join, IRREGULAR_VERBS), "child children kid", "person people", "mother mom mum", "father dad"]
_FORMS = {form: tuple(terms(forms)) for forms in _IRREGULAR for form in terms(forms)}


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    vector: Floats
    embedder_knows_only_english: bool
    english: bool
    # Each term with its other forms.
    terms: list[tuple[str, ...]]
    time: AskedTime
    time_terms: frozenset[str]
    asks_when: bool
    asks_name: bool
    # None where words can only match exactly.
    word_table: WordTable | None = None
    # By id, for the memories that the multilingual model was asked about and found near.
    multilingual_cosines: Mapping[str, float] | None = None

    @property
    def understood(self) -> bool:
        """Whether its vector means anything."""
        return self.english or not self.embedder_knows_only_english

    @classmethod
    def parse(
        cls,
        text: str,
        vector: Floats,
        *,
        sent_on: date,
        embedder_knows_only_english: bool,
        word_table: WordTable | None,
    ) -> Self:
        text = text.strip()[:_LONGEST]
        english, time = is_english(text), asked_time(text, sent_on)
        found = list(dict.fromkeys(search_terms(text)))[:_MOST_TERMS]
        telling = [term for term in found if term not in _FRAMING] or found
        return cls(
            text,
            vector,
            embedder_knows_only_english,
            english=english,
            terms=list(dict.fromkeys(_FORMS.get(term, (term,)) for term in telling)),
            time=time,
            time_terms=frozenset(terms(" ".join(time.phrases), unigrams=True)),
            asks_when=bool(_ASKS_WHEN.match(text)),
            asks_name=bool(_ASKS_NAME.match(text)),
            word_table=word_table if english else None,
        )
