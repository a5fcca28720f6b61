"""The facts that one tenant's memories state, and which memory each is credited to."""

from collections.abc import Collection, Iterator, Sequence

from veche_ontology.engine.closure import Closure
from veche_ontology.engine.collector import collection_paused
from veche_ontology.language.limits import FILE_LIMITS, TASK_LIMITS, LimitReached
from veche_ontology.language.rules import CLASH, Given, Triple
from veche_ontology.memory_faults import MemoryClashes
from veche_ontology.spellings import Spellings
from veche_schemas.v1.rules_pb2 import ORIGIN_MEMORY


class StandingFacts:
    def __init__(self, closure: Closure) -> None:
        self.closure = closure
        self.count = 0
        self._stated: dict[str, Sequence[Triple]] = {}
        self._also_stated_by: dict[Triple, dict[str, None]] = {}
        self._clashes: MemoryClashes | None = None
        self._spellings: Spellings | None = None

    def __iter__(self) -> Iterator[tuple[str, Sequence[Triple]]]:
        return iter(self._stated.items())

    def __contains__(self, memory_id: str) -> bool:
        return memory_id in self._stated

    def add(self, memory_id: str, facts: Sequence[Triple]) -> None:
        """Raises LimitReached, and then has changed nothing."""
        closure, given, repeated = self.closure, Given(ORIGIN_MEMORY, memory_id), []
        closure.meter.start(TASK_LIMITS, len(facts) + self.count // 10)
        try:
            for fact in closure.give(facts, given):
                reason = closure.relations.reason(fact)
                if not isinstance(reason, Given):
                    closure.credit(fact, given)
                elif reason.memory_id not in ("", memory_id):
                    repeated.append(fact)
            closure.settle()
            if self._clashes is not None:
                self._clashes.add(closure, closure.new_since((0, 0), CLASH))
        except BaseException:
            self._clashes = None
            closure.rollback((0, 0))
            raise
        closure.commit()
        for fact in repeated:
            self._also_stated_by.setdefault(fact, {})[memory_id] = None
        self._stated[memory_id] = facts
        self.count += len(facts)
        if self._spellings is not None:
            self._spellings.add(memory_id, facts)

    def retract(self, memory_id: str) -> bool:
        """False when the consequences passed a limit. The memory is gone even then, but the closure is unusable."""
        closure, facts, withdrawn = self.closure, self._stated.pop(memory_id), []
        closure.meter.start(TASK_LIMITS, self.count)
        self.count -= len(facts)
        if self._spellings is not None:
            self._spellings.remove(memory_id, facts)
        self._clashes = None
        for fact in dict.fromkeys(facts):
            others = self._also_stated_by.get(fact, {})
            others.pop(memory_id, None)
            if closure.relations.reason(fact) == Given(ORIGIN_MEMORY, memory_id):
                if others:
                    closure.credit(fact, Given(ORIGIN_MEMORY, others.popitem()[0]))
                else:
                    withdrawn.append(fact)
            if not others:
                self._also_stated_by.pop(fact, None)
        return self._settle(withdrawn)

    def postpone_aggregates(self) -> None:
        """Until `catch_up`, additions leave the results of aggregates out of date, and no decision may be made."""
        self._clashes = None
        self.closure.tallies.postpone()

    def catch_up(self) -> bool:
        """False when the consequences passed a limit, and then the closure is unusable."""
        self.closure.tallies.resume()
        self.closure.meter.start(TASK_LIMITS, self.count)
        return self._settle()

    def clashes(self) -> MemoryClashes:
        """Must be called outside an overlay."""
        if self._clashes is None:
            self.closure.meter.start(FILE_LIMITS, self.count)
            self._clashes = MemoryClashes()
            self._clashes.add(self.closure, self.closure.relations[CLASH].facts)
        return self._clashes

    def spellings(self) -> Spellings:
        """Built on first use, and kept up to date from then on."""
        if self._spellings is None:
            with collection_paused():
                self._spellings = Spellings(self)
        return self._spellings

    def others_stating(self, fact: Triple) -> Collection[str]:
        """The memories that state the fact, besides the one that it is credited to."""
        return self._also_stated_by.get(fact, ())

    def _settle(self, withdrawn: Sequence[Triple] = ()) -> bool:
        try:
            self.closure.settle(withdrawn)
        except LimitReached:
            return False
        self.closure.commit()
        return True
