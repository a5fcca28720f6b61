"""Rough judgements about a text as a whole."""

import re
import unicodedata

from veche_pipeline.text.lexicon import STOP_WORDS, UNSPACED, terms, words

_SAMPLE_CHARACTERS = 2000
_STOP_WORDS_OF_PROSE = 3
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")

# Function words and question words of languages in Latin script, without accents, that are not also English words.
_FOREIGN_WORDS = """der das und ist nicht ein eine einen ich wie wann wer wo welche wird werden mit von fur auf sind
    kann im zu dem welcher welches warum weshalb wieso wurde gibt nach bei
    le les des une est et que qui quel quelle dans pour avec sur pas du au je vous nous sont il elle ou quand combien
    el los las una es cual cuando donde como por para se lo su esta quien cuanto cuantos cuanta cuantas cuales fue
    um uma nao os em qual quando onde quanto quantos quem che di della gli sono quale quanti perche
    het een niet zijn wat hoe voor wanneer waar hoeveel welke och att ar det som inte hur vad ikke hvad hva hvor hvem
    hvordan hvornar jest nie sie czy jak kiedy gdzie ile kto jaki jaka kdy kde kdo kolik jsou kada gdje koliko
    bir ve bu icin kac nedir hangi nerede kadar zaman yang dan ini itu apa kapan berapa siapa mana untuk tidak adalah
    ce este sunt cine unde cand fost pentru cu pe cua nhung duoc khong nhieu nao mikor hogy mennyi egy az
    milloin missa mika kuinka kuka ovat ei ang mga saan kailan kwa wapi lini"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split()) - STOP_WORDS
_FOREIGN_TERMS = frozenset(terms(f"{_FOREIGN_WORDS} die den de la en un"))
# English stop words that are common in other languages too, as "a" is in Romanian and "was" in German.
_AMBIGUOUS = frozenset(words("a an am are as d do i in m me on s so t to ve was"))
_ONLY_ENGLISH = STOP_WORDS - _AMBIGUOUS
# A word with an accent and no capital. One with a capital may be a name in an English sentence, as "café" may be.
_ACCENTED = re.compile(r"\b(?!\w*ée?s?\b)(?=[a-zß-öø-ɏḀ-ỿ])[a-z]*[ß-öø-ɏḀ-ỿ]")
# Chinese and Japanese question words and particles. Left in, they would pair with their neighbours into false terms.
_UNSPACED_STOP_WORD = re.compile("什么|哪[里个些一]?|多少|怎[么样]|如何|[的是谁吗呢呀了]|ですか|ますか|[はがをの何]")


def is_english(text: str) -> bool:
    """Whether models that know only English can be trusted with it. Bare names and numbers count as English."""
    sample = words(text[:_SAMPLE_CHARACTERS])
    foreign = sum(map(_FOREIGN.__contains__, sample))
    if not text.isascii():
        if _is_in_another_script(sample):
            return False
        accented = _ACCENTED.findall(unicodedata.normalize("NFC", text[:_SAMPLE_CHARACTERS]))
        foreign += sum(word[0].islower() for word in accented)
    if not foreign:
        return True
    english = sum(map(_ONLY_ENGLISH.__contains__, sample))
    return foreign <= english + min(sum(map(_AMBIGUOUS.__contains__, sample)), english + 1) / 2


def _is_in_another_script(sample: list[str]) -> bool:
    """English prose may give a long name in its own script."""
    is_prose = sum(map(_ONLY_ENGLISH.__contains__, sample)) >= _STOP_WORDS_OF_PROSE
    share = sum(len(word) for word in sample if not word.isascii()) / (sum(map(len, sample)) or 1)
    return share > (1 / 2 if is_prose else 1 / 5)


def is_surely_english(text: str) -> bool:
    """Unlike `is_english`, it wants a sign of English: "Lieferungen dauern drei Tage" has no sign of any language."""
    return not _ONLY_ENGLISH.isdisjoint(words(text[:_SAMPLE_CHARACTERS])) and is_english(text)


def estimate_tokens(text: str) -> int:
    """About what a language model would count: four characters to a token, or one in scripts without spaces."""
    dense = 0 if text.isascii() else _UNSPACED_CHARACTER.subn("", text)[1]
    return dense + (len(text) - dense + 3) // 4


def search_words(question: str) -> list[str]:
    """The words of a question in any language, less the function words that are known."""
    found = words(_UNSPACED_STOP_WORD.sub(" ", question))
    return [word for word in found if word not in _FOREIGN and word not in STOP_WORDS]


def search_terms(question: str) -> list[str]:
    """The terms of a question, less those that carry no meaning in its language."""
    found = terms(_UNSPACED_STOP_WORD.sub(" ", question), unigrams=True)
    return found if is_english(question) else [term for term in found if term not in _FOREIGN_TERMS]
