"""The names of the individuals that events speak of."""

import re
import unicodedata
from urllib.parse import quote

from veche_ontology.language.vocabulary import Vocabulary

_SYNTAX = re.compile(r"[%:<>?\[\x00-\x1f\x7f\u2028\u2029]")
# What an id must not look like: one that was escaped, or the name of an item.
_RESERVED = re.compile(r"%[0-9A-F]{2}|\[\d+\]$").search


def individual_for(id_: str, vocabulary: Vocabulary) -> str:
    """The id itself, unless the rules would read it as syntax, or as another spelling of some name. Then it is escaped.

    So `ex:boss` and `<boss>` are never the ontology's `boss`. Raises ValueError for a name that cannot be one.
    """
    if not _SYNTAX.search(id_):
        vocabulary.individuals.resolve(id_)
        return id_
    try:
        if not _RESERVED(id_) and id_[0] != "<":
            same = unicodedata.normalize("NFC", id_)
            name = vocabulary.individuals.resolve(id_)
            if name in (same, f"<{same}>"):
                return id_
    except ValueError:
        pass  # It is syntax, and so is escaped below.
    escaped = escape(id_)
    vocabulary.individuals.resolve(escaped)
    return escaped


def escape(text: str) -> str:
    return _SYNTAX.sub(lambda found: quote(found[0]), text)


def item_name(owner: str, escaped_property: str, position: int) -> str:
    """Such as `c7.line[1]`, which no id can spell."""
    return f"{owner}.{escaped_property}[{position}]"
