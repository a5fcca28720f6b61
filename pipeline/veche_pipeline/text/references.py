"""Numbers and codes that say which thing a sentence is about, such as "order 7", "release 2.3.1" or "PX-7217"."""

import re
from itertools import filterfalse

from veche_pipeline.text.lexicon import STOP_WORDS

_CODE = r"(?:[a-z]{1,6}-?)?\d[\da-z]{0,30}(?:[./-][\da-z]{1,12}){0,5}(?![\w:%]|,\d)"
_ANY_CODE = re.compile(_CODE)
_MARK = r"(?: no\.?| nr\.?| number| id)? ?#?"
# Things that come in numbered series, and of which many are true at once.
_SERIES = """release order ticket invoice issue bug incident case claim parcel shipment build pr request contract
    account batch job task sprint flight booking bestellung auftrag rechnung commande facture pedido factura
    ordine заказ"""
_OF_A_SERIES = re.compile(
    r"(?:\b(?=\w)|(?=订单|工单))(?<!\bis )(?<!\bto )(?<!\bwe )(?<!\bi )(?<!\bcan )(?<!\bmay )"
    rf"({'|'.join(_SERIES.split())}|订单|工单){_MARK}(?a:({_CODE}))"
)
_NAMED = rf"(?:([^\W\d_]{{2,30}}){_MARK}(?<=[ #])|(?=#|[a-z]+-?\d|\d+\.\d+\.)#?)({_CODE})"
_OPENING = re.compile(rf"\W*(?:the )?{_NAMED}")
_OWNER = re.compile(rf"\b(?:of|for|on|in) {_NAMED} (?:is|was)\b")
_DASH_OR_VERSION_MARK = re.compile(r"v(?<!\wv)(?=\d)|-(?<=[a-z]-)")
_LEADS_TO_AN_AMOUNT = frozenset(["only", "around", "over", "under", "nearly", "since", "until", "today", "now"])

References = dict[str, set[str]]


def references(sentence: str) -> References:
    """The codes, by the word before them. A number that is the sentence's news, as in "is in room 12", is none."""
    text, found = sentence.lower(), References()
    opening = _OPENING.match(text)
    for kind, code in (*_OF_A_SERIES.findall(text), *_OWNER.findall(text), *([opening.groups("")] if opening else [])):
        if kind not in STOP_WORDS and kind not in _LEADS_TO_AN_AMOUNT:
            found.setdefault(kind, set()).add(_without_dashes(code))
    return found


def are_about_different_things(one: str, other: str) -> bool:
    """Whether they name things of one kind, and none the same."""
    return name_different_things(references(one), references(other))


def name_different_things(ours: References, theirs: References) -> bool:
    return any(ours[kind].isdisjoint(theirs[kind]) for kind in ours.keys() & theirs.keys())


def codes_in(text: str) -> set[str]:
    """All of them, spelt as `references` has them, whether or not the text is about them."""
    not_plain_words = " ".join(filterfalse(str.isalpha, text.lower().split()))
    return set(_ANY_CODE.findall(_without_dashes(not_plain_words)))


def _without_dashes(text: str) -> str:
    return _DASH_OR_VERSION_MARK.sub("", text)
