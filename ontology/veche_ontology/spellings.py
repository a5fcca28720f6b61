"""Names that differ only in how they were typed. The rules take them for two things, which the sender should know."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence, Set

from veche_ontology.language.pacing import give_way
from veche_ontology.language.rules import Rule, Triple
from veche_ontology.language.values import Literal, Term, written

MOST_CAVEATS = 10

# Accents and invisible characters, then separators. Between two digits a separator counts: a-1-11 is not a-11-1.
_UNSEEN = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_OTHER_SEPARATORS = re.compile(r"[\s_.\u2010-\u2015]")
_IDLE_HYPHENS = re.compile(r"-(?:(?<!\d-)-*|-*+(?!\d))")
_ALIKE = "differ only in case, spacing or accents"


def folded(name: str) -> str:
    if not name.isascii():
        name = _UNSEEN.sub("", unicodedata.normalize("NFKD", name))
    name = name.casefold()
    return name if name.isalnum() else _IDLE_HYPHENS.sub("", _OTHER_SEPARATORS.sub("-", name))


def individuals(atoms: Iterable[Triple]) -> dict[str, None]:
    return {term: None for atom in atoms for term in atom[1:] if type(term) is str}


class Spellings:
    """The individuals that some facts name, and the memories that name each. "" stands for any other origin."""

    def __init__(self, stated: Iterable[tuple[str, Iterable[Triple]]] = ()) -> None:
        self._naming: dict[str, list[str]] = {}
        # By folded form, the names that are not that form themselves.
        self._variants: dict[str, list[str]] = {}
        for memory_id, facts in stated:
            self.add(memory_id, facts)
            give_way()

    def __contains__(self, name: str) -> bool:
        return name in self._naming

    def add(self, memory_id: str, facts: Iterable[Triple]) -> None:
        for name in individuals(facts):
            if name in self._naming:
                self._naming[name].append(memory_id)
                continue
            self._naming[name] = [memory_id]
            if (form := folded(name)) != name:
                self._variants.setdefault(form, []).append(name)

    def remove(self, memory_id: str, facts: Iterable[Triple]) -> None:
        for name in individuals(facts):
            self._naming[name].remove(memory_id)
            if self._naming[name]:
                continue
            del self._naming[name]
            if (form := folded(name)) != name:
                self._variants[form].remove(name)
                if not self._variants[form]:
                    del self._variants[form]

    def others(self, name: str, form: str) -> list[tuple[str, Collection[str]]]:
        """Each other name that folds to the name's `form`, with its memories."""
        if name == form and form not in self._variants:
            return []
        alike = (form, *self._variants.get(form, ()))
        return [(other, self._naming[other]) for other in alike if other != name and other in self._naming]


def near_names(names: Iterable[str], known: Sequence[Spellings], hidden: Set[str]) -> Iterator[tuple[str, str]]:
    """A caveat for each name that is also spelt another way, with the memory that it quotes, if it quotes one."""
    first_spelling: dict[str, str] = {}
    for name in names:
        form = folded(name)
        if (earlier := first_spelling.setdefault(form, name)) != name:
            yield _two_individuals(earlier, name), ""
            continue
        others = []
        for each in known:
            others += each.others(name, form)
        if not others:
            continue
        other, memory_ids = min(others, key=lambda pair: pair[0])
        visible = min((memory_id for memory_id in memory_ids if memory_id not in hidden), default=None)
        if visible is None:
            yield _two_individuals(name, "a name in a memory above this clearance"), min(memory_ids)
        else:
            yield _two_individuals(name, f"{other} (in memory {visible})" if visible else other), visible


def _two_individuals(one: str, other: str) -> str:
    return f"{one} and {other} {_ALIKE}, and the rules take them for two individuals."


class RuleTexts:
    """The texts that rules look for, such as "gold" in tier(?c, "gold")."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._wanted: dict[str, dict[str, list[Term]]] = {}
        for predicate, _, value in (atom for rule in rules for atom in rule.body.patterns()):
            if _is_text(value):
                self._wanted.setdefault(predicate, {}).setdefault(folded(value.value), []).append(value)

    def near_misses(self, facts: Iterable[Triple]) -> Iterator[str]:
        """A caveat for each fact whose text is nearly one of them."""
        for predicate, _, value in facts if self._wanted else ():
            if predicate in self._wanted and _is_text(value):
                wanted = self._wanted[predicate].get(folded(value.value))
                if wanted and value not in wanted:
                    yield (
                        f"The {predicate} {written(value)} and the rules' {written(wanted[0])} {_ALIKE}, "
                        "so they do not match."
                    )


def _is_text(term: Term) -> bool:
    return isinstance(term, Literal) and term.kind == "string"
