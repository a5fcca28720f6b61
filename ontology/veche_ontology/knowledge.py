"""One tenant's standing facts, and decisions over them."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice
from types import MappingProxyType
from typing import Protocol

from veche_ontology.decision import Overlay, Verdict
from veche_ontology.engine.closure import Closure
from veche_ontology.engine.collector import collection_paused
from veche_ontology.failures import inconsistency
from veche_ontology.language.facts import FactReader, ValidFacts
from veche_ontology.language.limits import LimitReached
from veche_ontology.language.pacing import give_way
from veche_ontology.language.rules import ESCALATE, Triple
from veche_ontology.language.syntax import Sentence
from veche_ontology.language.vocabulary import Vocabulary
from veche_ontology.memory_faults import UnusableMemories
from veche_ontology.probes import ProbeResult, bound, individual_called
from veche_ontology.proofs.hypotheses import Witnesses
from veche_ontology.remembering import Remembered
from veche_ontology.spellings import RuleTexts, Spellings
from veche_ontology.standing import StandingFacts
from veche_schemas.v1.rules_pb2 import TRUTH_UNKNOWN, Fact

_NO_MEMORIES: Mapping[str, Sequence[Fact]] = MappingProxyType({})
_NOTHING_REMEMBERED = Remembered()
_OTHERS_NAMED = 3


class CompiledOntology(Protocol):
    """What every tenant of one team version shares."""

    closure: Closure
    reader: FactReader
    witnesses: Witnesses
    vocabulary: Vocabulary
    spellings: Spellings
    rule_texts: RuleTexts

    def read_asks(self, asks: Sequence[str]) -> list[Sentence]: ...

    def read_probe(self, text: str) -> Sentence: ...


class Knowledge:
    """Synchronous, and for one thread at a time. A decision leaves nothing behind, however it ends."""

    def __init__(self, ontology: CompiledOntology) -> None:
        self._ontology = ontology
        self._standing = StandingFacts(Closure(ontology.closure.program, ontology.closure))
        self._unusable = UnusableMemories()

    @property
    def unusable(self) -> Mapping[str, str]:
        """By memory id, why some or all of its facts were left out."""
        return self._unusable.reasons

    def add(self, memory_id: str, facts: Sequence[Fact]) -> None:
        """Replaces what the memory stated before. Never fails, so that one old memory cannot stop a tenant.

        A fact that this version of the team cannot read, or whose consequences pass a limit, is left out and listed
        in `unusable`. Facts that contradict others are kept. Either fails only the tasks that it concerns.
        """
        self._replace(memory_id, self._ontology.reader.read_valid(facts))

    def add_all(self, memories: Iterable[tuple[str, Sequence[Fact]]]) -> None:
        """As `add` for each, but quicker for many."""
        reader = self._ontology.reader.sharing_names()
        readings = ((memory_id, reader.read_valid(facts)) for memory_id, facts in memories)
        with collection_paused():
            self._standing.postpone_aggregates()
            # Reading a run of memories and then adding them is a sixth quicker than taking turns.
            while run := list(islice(readings, 200)):
                for memory_id, reading in run:
                    self._replace(memory_id, reading)
                give_way()
            if not self._standing.catch_up():
                self._rebuild()

    def retract(self, memory_id: str) -> None:
        """Removes the memory's facts and all that followed only from them. An unknown id is ignored."""
        self._unusable.remove(memory_id)
        if memory_id in self._standing and not self._standing.retract(memory_id):
            self._rebuild()

    def retract_all(self, memory_ids: Iterable[str]) -> None:
        for memory_id in memory_ids:
            self.retract(memory_id)
            give_way()

    def clashes(self, facts: Sequence[Fact], memories: Mapping[str, Sequence[Fact]] = _NO_MEMORIES) -> list[str]:
        """The memories that these facts contradict, among the standing ones and `memories`.

        Raises Invalid, or Failure when the facts pass a limit or contradict only themselves or the ontology.
        """
        triples, recalled = self._ontology.reader.read(facts), self._recalled(memories, UnusableMemories())
        room = len(triples) + self._standing.count // 10
        with Overlay(self._standing, self._ontology.witnesses, frozenset(), room=room) as decision:
            decision.recall(recalled)
            rivals: dict[str, None] = {}
            for clash in decision.state(triples):
                leaves = decision.explainer.leaves([clash])
                stated = [fact for fact, given in leaves.items() if given.memory_id]
                if not stated:
                    raise inconsistency(decision.explainer, "the facts are inconsistent", [clash])
                for fact in stated:
                    narrow = (memory_id for memory_id, others in recalled.items() if fact in others)
                    rivals |= dict.fromkeys([leaves[fact].memory_id, *self._standing.others_stating(fact), *narrow])
            return list(rivals)

    def decide(
        self,
        facts: Sequence[Fact],
        asks: Sequence[str],
        *,
        memories: Mapping[str, Sequence[Fact]] = _NO_MEMORIES,
        extracted: Sequence[Fact] = (),
        hidden: Set[str] = frozenset(),
        probes: Sequence[str] = (),
        remember: Sequence[str] = (),
        about: str = "",
        trace: bool = False,
    ) -> Verdict:
        """Answers each ask over the standing facts and the task's own.

        `memories` are those of the task's narrower scope. `extracted` are a model's facts: proofs mark them, and
        they clear no violation or escalation. `hidden` names the memories above the reader's clearance, which the
        rules read but no answer or proof shows. In `probes` and `remember`, `?task` is the individual called `about`.

        Raises Invalid, or a Failure that lists a clash, names a limit, or names values that cannot be computed with.
        """
        ontology = self._ontology
        stated, sentences = ontology.reader.read(facts), ontology.read_asks(asks)
        guessed = ontology.reader.read(extracted, "extracted") if extracted else ()
        individual = individual_called(about, ontology.vocabulary) if probes or about else ""
        own_probes = [bound(ontology.read_probe(text), individual, ontology.vocabulary) for text in probes]
        unusable, reported = [self._unusable], ontology.vocabulary.reported
        room = sum(map(len, memories.values()))
        with Overlay(self._standing, ontology.witnesses, hidden, room=room) as decision:
            if memories:
                unusable.append(UnusableMemories())
                decision.recall(self._recalled(memories, unusable[-1]))
            if clashes := decision.state(stated):
                raise inconsistency(decision.explainer, "the task's facts are inconsistent", clashes)
            if guessed and (clashes := decision.admit(guessed, reported)):
                raise inconsistency(decision.explainer, "the facts that the model extracted are inconsistent", clashes)
            conclusions = decision.conclude(asks, sentences)
            probed = list(map(decision.probe, probes, own_probes))
            if probes and not decision.knows(individual, ontology.spellings):
                probed = [self._with_others(decision, each, stated) for each in probed]
            sentences += own_probes
            remembered = _NOTHING_REMEMBERED
            if remember:
                rules = [bound(ontology.read_probe(text), individual, ontology.vocabulary) for text in remember]
                remembered = decision.remembered(rules, ontology.reader)
                sentences += (rule._replace(head=None) for rule in rules)
            violations = decision.violations(sentences)
            escalations = decision.escalations(individual) if ESCALATE in reported else []
            unanswered = [own.body for own, each in zip(own_probes, probed, strict=True) if not each.conclusion.answers]
            left_out = decision.check_background(sentences, reported, unusable, unanswered)
            near_misses = decision.near_misses(sentences, ontology.spellings, ontology.rule_texts)
            read = [
                *decision.explainer.facts.values(),
                *decision.explainer.quoted_memories,
                *left_out,
                *near_misses.values(),
            ]
            return Verdict(
                conclusions,
                violations,
                escalations=escalations,
                memory_ids=list(filter(None, dict.fromkeys(read))),
                left_out=[*left_out.values()],
                near_misses=[*near_misses],
                probed=probed,
                remembered=remembered,
                fired=decision.fired() if trace else frozenset(),
            )

    def _with_others(self, decision: Overlay, probed: ProbeResult, stated: Sequence[Triple]) -> ProbeResult:
        if probed.conclusion.truth != TRUTH_UNKNOWN:
            return probed
        probe, vocabulary = self._ontology.read_probe(probed.conclusion.ask), self._ontology.vocabulary
        subjects = dict.fromkeys(fact[1] for fact in stated)
        others = (subject for subject in subjects if decision.holds(bound(probe, subject, vocabulary)))
        return probed._replace(others=list(islice(others, _OTHERS_NAMED)))

    def _recalled(self, memories: Mapping[str, Sequence[Fact]], unusable: UnusableMemories) -> dict[str, list[Triple]]:
        recalled = {}
        for memory_id, facts in memories.items():
            recalled[memory_id], faults, unknown = self._ontology.reader.read_valid(facts)
            unusable.add(memory_id, faults, unknown)
        return recalled

    def _rebuild(self) -> None:
        """Adds the memories one at a time, which finds those whose consequences pass a limit."""
        remaining, shared = self._standing, self._ontology.closure
        self._standing = StandingFacts(Closure(shared.program, shared))
        for memory_id, facts in remaining:
            self._add(memory_id, facts)
            give_way()

    def _replace(self, memory_id: str, reading: ValidFacts) -> None:
        if memory_id in self._standing or memory_id in self._unusable.reasons:
            self.retract(memory_id)
        if reading.faults or reading.unknown:
            self._unusable.add(memory_id, reading.faults, reading.unknown)
        self._add(memory_id, reading.triples)

    def _add(self, memory_id: str, facts: Sequence[Triple]) -> None:
        try:
            self._standing.add(memory_id, facts)
        except LimitReached as limit:
            self._unusable.add(memory_id, [(fact[1], str(limit)) for fact in facts])
