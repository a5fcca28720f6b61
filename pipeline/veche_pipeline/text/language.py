"""Rough judgements about a text as a whole."""

import re

from veche_pipeline.text.lexicon import STOP_WORDS, UNSPACED, terms, words

_SAMPLE_CHARACTERS = 2000
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")

# Function words of the larger languages in Latin script that are not also English words.
_FOREIGN_WORDS = """der das und ist nicht ein eine einen ich wie wann wer wo welche wird werden mit von fur auf sind
    kann im zu dem le les des une est et que qui quel quelle dans pour avec sur pas du au je vous nous sont il elle ou
    quand el los las una es cual cuando donde como por para se lo su esta um uma nao os em qual quando onde che di della
    gli sono quale het een niet zijn wat hoe voor och att ar det som inte jest nie sie czy jak bir ve bu icin yang dan
    ini itu apa"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split()) - STOP_WORDS
_FOREIGN_TERMS = frozenset(terms(f"{_FOREIGN_WORDS} die den de la en un"))
# Chinese and Japanese question words and particles. Left in, they would pair with their neighbours into false terms.
_UNSPACED_STOP_WORD = re.compile("什么|哪[里个些一]?|多少|怎[么样]|如何|[的是谁吗呢呀了]|ですか|ますか|[はがをの何]")


def is_english(text: str) -> bool:
    """Whether models that know only English can be trusted with it. Bare names and numbers count as English."""
    sample = words(text[:_SAMPLE_CHARACTERS])
    if 5 * sum(len(word) for word in sample if not word.isascii()) > sum(map(len, sample)):
        return False
    return sum(word in _FOREIGN for word in sample) <= sum(word in STOP_WORDS for word in sample)


def estimate_tokens(text: str) -> int:
    """About what a language model would count: four characters to a token, or one in scripts without spaces."""
    dense = 0 if text.isascii() else _UNSPACED_CHARACTER.subn("", text)[1]
    return dense + (len(text) - dense + 3) // 4


def search_terms(question: str) -> list[str]:
    """The terms of a question, less those that carry no meaning in its language."""
    found = terms(_UNSPACED_STOP_WORD.sub(" ", question), unigrams=True)
    return found if is_english(question) else [term for term in found if term not in _FOREIGN_TERMS]
