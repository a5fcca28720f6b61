"""Keeps each aggregate's result up to date from the members that join and leave its group.

A result is a fact, and its reason holds the tally behind it, so a rollback restores both at once.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from veche_ontology.engine.groupings import Grouping
from veche_ontology.engine.joins import Trigger
from veche_ontology.engine.relations import OBJECT, SUBJECT, Relations
from veche_ontology.language.limits import Meter
from veche_ontology.language.rules import Binding, Derivation, Rule, Triple
from veche_ontology.language.tally import Tally, UnfitValue

_STEPS_PER_MEMBER = 5


@dataclass(slots=True)
class _Change:
    before: Tally | None = None
    """Of the result that was withdrawn, if there was one."""
    members: Counter[Triple] = field(default_factory=Counter)
    """1 for each that has joined since, and -1 for each that has left."""


_Changes: TypeAlias = dict[int, dict[tuple[Grouping, Any], _Change]]
"""By level, and then by aggregate and group."""


class Tallies:
    def __init__(self, groupings: Mapping[str, Grouping], relations: Relations, meter: Meter) -> None:
        self._groupings = groupings
        self._relations = relations
        self._meter = meter
        self.due: _Changes = {}
        self._changes = self.due
        self._postponed: _Changes = {}

    def postpone(self) -> None:
        """Leaves results as they are until `resume`, so that many additions to one group cost one new result."""
        self._changes = {}

    def resume(self) -> None:
        self.due = self._changes = self._postponed
        self._postponed = {}

    def commit(self) -> None:
        while self._changes:
            level, changes = self._changes.popitem()
            for group, change in changes.items():
                earlier = self._postponed.setdefault(level, {}).setdefault(group, _Change())
                earlier.before = earlier.before or change.before
                earlier.members.update(change.members)

    def rollback(self) -> None:
        self._changes.clear()

    def watching(self, predicate: str, trigger: Trigger) -> Trigger:
        """The trigger, made to note each new group or member."""
        grouping = self._groupings.get(predicate)
        if grouping is None or predicate == grouping.result:
            return trigger

        def noting(fact: Triple) -> None:
            self._note(grouping, fact, 1)
            trigger(fact)

        return noting

    def leaving(self, fact: Triple) -> list[Triple]:
        """Notes a fact that is about to be withdrawn. Returns the results that rest on it."""
        grouping = self._groupings.get(fact[0])
        if grouping is None:
            return []
        if fact[0] != grouping.result:
            return self._results(grouping, self._note(grouping, fact, -1))
        _, tally = self._relations[fact[0]].facts[fact]
        assert isinstance(tally, Tally)
        self._change(grouping, fact[SUBJECT]).before = tally
        return []

    def outdated(self) -> list[Triple]:
        """The results of the lowest level whose groups have changed."""
        return [fact for group in self.due[min(self.due)] for fact in self._results(*group)]

    def work_out(self) -> tuple[list[tuple[Triple, Derivation]], list[tuple[Rule, Binding]]]:
        """The new results of the lowest level, and the groups that have none because of an unfit value."""
        results: list[tuple[Triple, Derivation]] = []
        unfit = []
        for (grouping, key), change in self.due.pop(min(self.due)).items():
            if not self._relations[grouping.group].lookup(OBJECT)(key):
                continue
            try:
                tally = self._updated(change) or self._from_scratch(grouping, key)
            except UnfitValue:
                unfit.append((grouping.written, grouping.binding(key)))
                continue
            if (result := tally.result()) is not None:
                results.append(((grouping.result, key, result), (grouping.tallying, tally)))
        return results, unfit

    def _updated(self, change: _Change) -> Tally | None:
        joined, left = ([row[-1] for (_, _, row), n in change.members.items() if n == sign] for sign in (1, -1))
        rest = change.before and change.before.minus(left)
        return rest and rest.plus(joined)

    def _from_scratch(self, grouping: Grouping, key: Any) -> Tally:
        members = self._relations[grouping.member].lookup(SUBJECT)(key) or ()
        self._meter.spend(_STEPS_PER_MEMBER * len(members))
        return Tally(grouping.aggregate.name).plus([row[-1] for _, _, row in members])

    def _note(self, grouping: Grouping, fact: Triple, sign: int) -> Any:
        """Returns the key of the group that the fact is, or is a member of."""
        if fact[0] == grouping.group:
            self._change(grouping, fact[OBJECT])
            return fact[OBJECT]
        self._change(grouping, fact[SUBJECT]).members[fact] += sign
        return fact[SUBJECT]

    def _change(self, grouping: Grouping, key: Any) -> _Change:
        changes = self._changes.setdefault(grouping.level, {})
        return changes.get((grouping, key)) or changes.setdefault((grouping, key), _Change())

    def _results(self, grouping: Grouping, key: Any) -> list[Triple]:
        return list(self._relations[grouping.result].lookup(SUBJECT)(key) or ())
