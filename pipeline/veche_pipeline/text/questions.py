"""The shape of a question: what it asks, and what it takes from the turn before."""

import re

from veche_pipeline.text.language import search_terms
from veche_pipeline.text.lexicon import STOP_WORDS, terms, words
from veche_pipeline.text.splitting import sentences
from veche_pipeline.text.statements import names

_SECOND_QUESTION = re.compile(
    r"[,;]? and (?=(?:who|what|when|where|why|which|how)(?: \w+)? (?:is|are|was|were|do|does|did|can|will|should)\b)"
)
_OPENS_A_QUESTION = re.compile(r"(?:who|what|when|where|why|which|how|is|are|was|do|does|did|can|will|should)\b", re.I)
_PRONOUN = re.compile(r"\b(?:it|its|he|his|him|she|her|they|their|them)\b|\b(?:that|this|those|there)\W*$", re.I)
_CONTINUATION = re.compile(r"\W*(?:and|but|what about|how about)\b", re.I)
_MOST_BORROWED_WORDS = 12
_SENTENCES_OF_A_STORY = 2
_TERMS_THAT_STAND_ALONE = 2


def questions(text: str) -> list[str]:
    """The separate things that `text` asks, each able to stand alone. Just `text` when it asks one thing."""
    found: list[str] = []
    for sentence in sentences(text):
        if is_question(sentence):
            clauses = _SECOND_QUESTION.split(sentence) if _OPENS_A_QUESTION.match(sentence) else [sentence]
            for clause in filter(terms, clauses):
                asked = clause if is_question(clause) else f"{clause}?"
                found.append(standalone(asked, found[-1]) if found else asked)
    return found if len(found) > 1 else [text]


def without_story(text: str) -> str:
    """The one question in a message of several sentences, if it can be understood without them. Otherwise empty."""
    parts = sentences(text)
    asked = [sentence for sentence in parts if is_question(sentence)]
    if len(asked) != 1 or len(parts) <= _SENTENCES_OF_A_STORY or _PRONOUN.search(asked[0]):
        return ""
    return asked[0] if len(search_terms(asked[0])) >= _TERMS_THAT_STAND_ALONE else ""


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "؟"))


def standalone(question: str, previous: str) -> str:
    """`question`, with the subject of the one before in brackets if it leans on it ("And when does it close?")."""
    if not (_CONTINUATION.match(question) or (_PRONOUN.search(question) and not names(question))):
        return question
    subject = names(previous) if not _CONTINUATION.match(question) or _PRONOUN.search(question) else []
    borrowed = subject or [word for word in words(previous) if word not in STOP_WORDS]
    return f"{question} ({' '.join(borrowed[:_MOST_BORROWED_WORDS])})" if borrowed else question
