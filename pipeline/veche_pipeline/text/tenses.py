"""The past tense of English, which a stemmer does not see."""

import re

from veche_pipeline.text.lexicon import words

# Each verb with its past forms.
IRREGULAR_VERBS = [
    forms.split()
    for forms in """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven, eat ate eaten,
    fall fell fallen, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten, get got gotten,
    give gave given, go went gone, grow grew grown, hear heard, hold held, keep kept, know knew known, lead led,
    leave left, lose lost, make made, meet met, pay paid, ride rode, rise rose risen, run ran, see saw seen, sell sold,
    send sent, shoot shot, sing sang, sit sat, sleep slept, speak spoke, spend spent, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw, wear wore, win won, write wrote written""".split(",")  # noqa: SIM905
]
_INFINITIVES = {form: forms[0] for forms in IRREGULAR_VERBS for form in forms[1:]}
_PAST = frozenset(["did", "was", "were", "had", *_INFINITIVES])
_NOT_PAST = frozenset("am is are m re do does has have ve will ll can may must should would need".split())  # noqa: SIM905
_REGULAR_PAST = re.compile(r"[a-z]{2,}[^e]ed|used|agreed")
_MONTH = re.compile(r"(?<!^)\bMay\b")
_CONTRACTED_IS = re.compile(r"\b(what|who|where|when|how|it|that|there|he|she)['’]s\b", re.IGNORECASE)
_ADJECTIVE = re.compile(r"\b(?:an?|the|my|our|his|her|their) \w+ed\b", re.IGNORECASE)
# "Ana works at United" and "Bo prefers boiled eggs" have their verb before the word that looks like one.
_PRESENT_VERB = re.compile(r"(?:I|We|(?!The\b|My\b|Our\b|An?\b)[A-Z]\w+) (?!was\b|always\b)[a-z]+s\b|(?:I|We) [a-z]+\b")


def infinitives(sentence: str) -> list[str]:
    """Of its irregular past forms. "Where did I fly?" is answered by "I flew"."""
    return [_INFINITIVES[word] for word in words(sentence) if word in _INFINITIVES]


def is_past_tense(sentence: str) -> bool:
    """By the first verb that shows a tense. False for other languages."""
    plain = _ADJECTIVE.sub("", _CONTRACTED_IS.sub(r"\1 is", _MONTH.sub("", sentence)))
    opening = _PRESENT_VERB.match(plain)
    if opening and not opening[0].endswith((" just", " also", " finally", " recently", " first", " last")):
        plain = opening[0]
    for word in words(plain):
        if word in _NOT_PAST:
            return False
        if word in _PAST or _REGULAR_PAST.fullmatch(word):
            return True
    return False
