"""The facts of each predicate, with indexes that are built when first needed.

Everything is a dict and nothing a set, so that the order of facts, and with it the choice of proofs, is the same in
every process.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, MutableMapping
from itertools import chain
from typing import Any, Protocol

from veche_ontology.language.rules import Reason, Triple
from veche_ontology.language.values import Term, Variable

SUBJECT, OBJECT = 1, 2


class Lookup(Protocol):
    def __call__(self, term: Term, /) -> Collection[Triple] | None: ...


class Relation:
    """A fact enters `facts` when it is derived, and the indexes when its own consequences are drawn."""

    __slots__ = ("_lookups", "facts", "indexes")

    def __init__(self) -> None:
        self.facts: MutableMapping[Triple, Reason] = {}
        self.indexes: list[tuple[int, defaultdict[Term, dict[Triple, None]]]] = []
        self._lookups: dict[int, Lookup] = {}

    def lookup(self, position: int) -> Lookup:
        """From a term to the facts that have it at this position."""
        if position not in self._lookups:
            self._lookups[position] = self._index(position, self.facts)
        return self._lookups[position]

    def matching(self, atom: Triple) -> Collection[Triple]:
        """The facts that agree with the atom's constants."""
        _, subject, value = atom
        if type(subject) is Variable:
            return self.facts if value is None or type(value) is Variable else self.lookup(OBJECT)(value) or ()
        if type(value) is Variable:
            return self.lookup(SUBJECT)(subject) or ()
        return (atom,) if atom in self.facts else ()

    def restore(self, fact: Triple, reason: Reason) -> None:
        self.facts[fact] = reason
        for position, index in self.indexes:
            index[fact[position]][fact] = None

    def _index(self, position: int, facts: Collection[Triple]) -> Lookup:
        index: defaultdict[Term, dict[Triple, None]] = defaultdict(dict)
        for fact in facts:
            index[fact[position]][fact] = None
        self.indexes.append((position, index))
        return index.get


class _Changes(MutableMapping[Triple, Reason]):
    """Shared facts as one tenant sees them. A shared fact that is removed, or given another reason, is masked."""

    def __init__(self, shared: MutableMapping[Triple, Reason]) -> None:
        self.shared = shared
        self.own: dict[Triple, Reason] = {}
        self.masked: set[Triple] = set()

    def __contains__(self, fact: Any) -> bool:
        return fact in self.own or (fact in self.shared and fact not in self.masked)

    def __getitem__(self, fact: Triple) -> Reason:
        return self.own[fact] if fact in self.own or fact in self.masked else self.shared[fact]

    def __setitem__(self, fact: Triple, reason: Reason) -> None:
        self.own[fact] = reason
        if fact in self.shared:
            self.masked.add(fact)

    def __delitem__(self, fact: Triple) -> None:
        self.own.pop(fact, None)
        if fact in self.shared:
            self.masked.add(fact)

    def __iter__(self) -> Iterator[Triple]:
        return chain((fact for fact in self.shared if fact not in self.masked), self.own)

    def __len__(self) -> int:
        return len(self.shared) - len(self.masked) + len(self.own)


class _Bucket(Collection[Triple]):
    """Its length is an upper bound, which is all that choosing a join order needs."""

    def __init__(self, changes: _Changes, shared: Collection[Triple], own: Collection[Triple]) -> None:
        self._changes, self._shared, self._own = changes, shared, own

    def __contains__(self, fact: object) -> bool:
        return any(fact == each for each in self)

    def __iter__(self) -> Iterator[Triple]:
        return chain((fact for fact in self._shared if fact in self._changes and fact not in self._own), self._own)

    def __len__(self) -> int:
        return len(self._shared) + len(self._own)


class SharedRelation(Relation):
    """Reads through to a relation that other tenants also read, and never writes to it."""

    __slots__ = ("_changes", "_shared")

    def __init__(self, shared: Relation) -> None:
        super().__init__()
        self._shared = shared
        self.facts = self._changes = _Changes(shared.facts)

    def restore(self, fact: Triple, reason: Reason) -> None:
        if self._shared.facts.get(fact) is reason:
            remove({fact[0]: self}, [fact])
            self._changes.masked.remove(fact)
        else:
            super().restore(fact, reason)

    def _index(self, position: int, facts: Collection[Triple]) -> Lookup:
        changes = self._changes
        shared, own = self._shared.lookup(position), super()._index(position, changes.own)

        def lookup(term: Term) -> Collection[Triple] | None:
            theirs, ours = shared(term), own(term)
            return _Bucket(changes, theirs, ours or ()) if theirs and (ours or changes.masked) else theirs or ours

        return lookup


class Relations(dict[str, Relation]):
    def __init__(self, shared: "Relations | None" = None) -> None:
        self._shared: dict[str, Relation] = shared or {}

    def __missing__(self, predicate: str) -> Relation:
        shared = self._shared.get(predicate)
        relation = self[predicate] = SharedRelation(shared) if shared and shared.facts else Relation()
        return relation

    def reason(self, fact: Triple) -> Reason | None:
        return self[fact[0]].facts.get(fact)

    def any_match(self, atom: Triple) -> bool:
        return any(self[atom[0]].matching(atom))


def remove(relations: Mapping[str, Relation], facts: Iterable[Triple]) -> None:
    """One loop for many facts, since it is a good part of the time that a task takes."""
    for fact in facts:
        relation = relations[fact[0]]
        del relation.facts[fact]
        for position, index in relation.indexes:
            bucket = index[fact[position]]
            bucket.pop(fact, None)
            if not bucket:
                del index[fact[position]]
