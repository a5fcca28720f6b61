"""When two memories say the same, and when they are about the same thing.

The digests in Postgres fold case and more, so they only find the candidates. What counts as the same is decided here.
"""

import re
import unicodedata

from veche_pipeline.memory.store.scopes import scope_of
from veche_pipeline.text.lexicon import STOP_WORDS
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, SOURCE_MODEL, Memory

_FULL_OR_HALF_WIDTH = re.compile("[\uff01-\uff9f\uffe0-\uffe6]+")
# After a digit, "!" may be a factorial.
_CLOSING_MARK = re.compile(r" ?(?:[.。]|(?<!\d)!)$")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm][ey]|[Mm]ine|[Ww]e|us|[Oo]urs?)\b")
_LONGEST_SYMBOL = 2


def key_of(memory: Memory) -> tuple[str, str]:
    """Its scope and key. Keys differ by any character, but an accent may be typed apart from its letter."""
    return scope_of(memory), unicodedata.normalize("NFC", memory.key)


def share_key(one: Memory, other: Memory) -> bool:
    return bool(one.key) and key_of(one) == key_of(other)


def normal_form(text: str) -> str:
    """Without what changes no meaning: spacing, the width of characters, an opening capital and a closing full stop.

    Any other case stays, as do superscripts and signs: 100 Mb is not 100 MB, and 10² is not 102.
    """
    text = _FULL_OR_HALF_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    first, *rest = unicodedata.normalize("NFC", text).split() or [""]
    if first.isalpha() and first.istitle() and (len(first) > _LONGEST_SYMBOL or first.lower() in STOP_WORDS):
        first = first.lower()
    return _CLOSING_MARK.sub("", " ".join([first, *rest]))


def say_the_same(one: Memory, other: Memory) -> bool:
    """For two memories with the same `wording` digest, which covers their scope and kind."""
    if one.text != other.text and normal_form(one.text) != normal_form(other.text):
        return False
    # A model may only be repeating what it recalled, on whatever day.
    if SOURCE_MODEL in (one.source, other.source):
        return True
    if one.kind == KIND_EPISODE and not observed_on_one_day(one, other):
        return False
    return one.author == other.author or not _FIRST_PERSON.search(one.text)


def observed_on_one_day(one: Memory, other: Memory) -> bool:
    return one.observed_at.ToDatetime().date() == other.observed_at.ToDatetime().date()


def is_value_of_the_same(old: Memory, new: Memory) -> bool:
    """Whether `new` has the old one's key, corrects it, or gives a value for all that the old one's triples do."""
    if scope_of(old) != scope_of(new):
        return False
    if share_key(old, new) or new.standing.version_of == old.id:
        return True
    return bool(old.facts) and _attributes(old) <= _attributes(new)


def _attributes(memory: Memory) -> set[tuple[str, str]]:
    return {(fact.subject, fact.predicate) for fact in memory.facts}
