"""The little English grammar that an ontology's labels need."""

import re

_AUXILIARIES = {"is", "are", "was", "were", "has", "have", "had", "can", "may", "must", "should", "will", "does"}
_PREPOSITIONS = {"about", "as", "at", "by", "for", "from", "in", "into", "of", "on", "than", "to", "under", "with"}
_THIRD_PERSON = re.compile(r"\w*[^\Wisu]s").fullmatch


def as_verb(label: str, *, takes_individuals: bool) -> str:
    """The label "raised by" gives "is raised by", and "owns" stays. Empty for a noun."""
    words = label.lower().split()
    if words[0] in _AUXILIARIES:
        return label
    if words[-1] in _PREPOSITIONS:
        return label if _THIRD_PERSON(words[0]) else f"is {label}"
    return label if takes_individuals and len(words) == 1 and _THIRD_PERSON(words[0]) else ""


def one(noun: str) -> str:
    """Such as "an amount" or "any days since delivery"."""
    if _THIRD_PERSON(noun.split()[0]):
        return f"any {noun}"
    return f"an {noun}" if re.match(r"[aeio]|u(?!ni|s[ae])", noun, re.IGNORECASE) else f"a {noun}"


def several(noun: str) -> str:
    """Such as "lines", or "values of the amount due" where it is not plain which word takes the ending."""
    if not re.fullmatch(r"[a-z]*(?:[^\Wshxyz]|[aeo]y)", noun):
        return f"values of the {noun}"
    return f"{noun}s"
