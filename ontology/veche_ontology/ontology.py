"""A team's ontology and rules: loaded, checked, compiled and closed once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from veche_ontology.asks import without_things
from veche_ontology.contradictions import may_contradict
from veche_ontology.engine.closure import Closure
from veche_ontology.engine.collector import collection_paused
from veche_ontology.engine.identity import identity_rules, merge_values
from veche_ontology.engine.program import Program
from veche_ontology.knowledge import Knowledge
from veche_ontology.language.facts import FactReader
from veche_ontology.language.files import ONTOLOGY_SUFFIXES, RULE_SUFFIX, decoded
from veche_ontology.language.implied import as_facts_are_read, implied_ranges
from veche_ontology.language.limits import FILE_LIMITS, LimitReached
from veche_ontology.language.names import Names
from veche_ontology.language.operands import with_typed_operands
from veche_ontology.language.rules import THING, Given, Rule, Triple
from veche_ontology.language.syntax import Parser, RuleSyntaxError, Sentence
from veche_ontology.language.values import Term
from veche_ontology.language.vocabulary import Vocabulary
from veche_ontology.omissions import Omissions
from veche_ontology.probes import TASK, VALUE
from veche_ontology.proofs.explanation import Explainer
from veche_ontology.proofs.hypotheses import Witnesses, may_be_same
from veche_ontology.proofs.wording import Wording
from veche_ontology.remembering import checked_heads
from veche_ontology.spellings import RuleTexts, Spellings
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.v1.rules_pb2 import ORIGIN_ONTOLOGY, Fact

if TYPE_CHECKING:
    from veche_ontology.owl.loading import LoadedOwl

MAX_ASK = 100_000


class WrittenRule(NamedTuple):
    name: str
    text: str
    place: str


class Ontology:
    """Immutable once loaded. Every tenant's Knowledge reads its closure in place."""

    def __init__(self, loaded: "LoadedOwl | None", rule_files: Mapping[str, bytes]) -> None:
        """Use `load`. This also accepts files that contradict themselves, and lists how in `clashes`."""
        nameless = Names((), {}, "")
        self.vocabulary = loaded.vocabulary if loaded else Vocabulary((), nameless, nameless)
        self.outside_profile: Sequence[str] = loaded.outside_profile() if loaded else ()
        """The axioms, statements and imports that are used in part or not at all."""
        self.undeclared: Sequence[str] = loaded.undeclared if loaded else ()
        """Classes and properties that a file uses in facts but never declares, which are often misspellings."""
        self.witnesses: Witnesses = loaded.witnesses() if loaded else {}
        rules = list(loaded.translation.rules) if loaded else []
        self.written_rules: list[WrittenRule] = []
        for name, content in rule_files.items():
            rules += _read_rules(name, content, self.vocabulary, self.written_rules)
        rules = [_typed(rule, self.vocabulary) for rule in rules]
        groups = loaded.translation.large_groups if loaded else []
        rules += [rule for group in groups for rule in group.rules(rules)]
        self._omissions = Omissions(loaded.translation.irregular if loaded else (), [group.axiom for group in groups])
        self.rule_names: Sequence[str] = list({rule.name: None for rule in rules if rule.place})
        """The team's SWRL rules. One without a name goes by its text."""
        self.wording = Wording(self.vocabulary, {name for name in self.rule_names if "->" not in name})
        self._probes: dict[str, Sentence] = {}
        self._implied = implied_ranges(rules, self.vocabulary)
        self.reader = FactReader(self.vocabulary, self._implied)
        self.closure = Closure(Program([*rules, *identity_rules(self.vocabulary, rules)]))
        self._omissions.check_rules(self.closure.program)
        facts = loaded.translation.facts if loaded else []
        self.size = len(facts)
        self.clashes = self._close([*facts, *loaded.annotations] if loaded else [])
        in_rules = (atom for rule in rules for atom in (*rule.body.patterns(), rule.head) if atom)
        self.spellings = Spellings([("", [*facts, *in_rules])])
        self.rule_texts = RuleTexts(rules)

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> "Ontology":
        """Reads the ontology and rule files among `files`, by name. Raises CannotStart, naming the place at fault."""
        ontology, loaded = read_files(files)
        if loaded:
            loaded.check_imports()
        if ontology.clashes:
            clash = Explainer(ontology.closure).describe_clash(ontology.clashes[0])
            raise CannotStart(f"the ontology contradicts itself: {clash}")
        return ontology

    def validate(self, facts: Sequence[Fact]) -> None:
        """Raises Invalid, with a field such as "facts[1].predicate", offering the nearest name."""
        self.reader.read(facts)

    def validate_asks(self, asks: Sequence[str]) -> None:
        """Raises Invalid, with a field such as "ask[0]"."""
        self.read_asks(asks)

    def validate_probe(self, text: str, *, needs_value: bool) -> None:
        """Raises Invalid."""
        probe = self.read_probe(text)
        if needs_value and (probe.head is not None or VALUE not in probe.body.variables()):
            raise Invalid("?value must get its value from an atom without `not`, in an ask without ->.")

    def validate_remember_rule(self, text: str) -> list[str]:
        """Returns the classes and properties that it remembers. Raises Invalid."""
        return checked_heads(self.read_probe(text), self.vocabulary)

    def may_contradict(self, remember: Sequence[str]) -> bool:
        """Whether the heads of these remember rules could ever make standing facts inconsistent."""
        return may_contradict(self.closure.program, chain.from_iterable(map(self.validate_remember_rule, remember)))

    def knowledge(self) -> Knowledge:
        """For one tenant, with no standing facts yet."""
        return Knowledge(self)

    def read_asks(self, asks: Sequence[str], given: Sequence[Term] = ()) -> list[Sentence]:
        sentences: list[Sentence] = []
        try:
            sentences.extend(self._read_ask(ask, given) for ask in asks)
        except RuleSyntaxError as error:
            place = f"line {error.line}, column {error.column}" if error.line > 1 else f"column {error.column}"
            raise Invalid(f"{place}: {error}", field=f"ask[{len(sentences)}]") from None
        except ValueError as error:
            raise Invalid(str(error), field=f"ask[{len(sentences)}]") from None
        return sentences

    def read_probe(self, text: str) -> Sentence:
        """Probes come from the team and not from tasks, so there are few, and each is asked again and again."""
        if text not in self._probes:
            (self._probes[text],) = self.read_asks([text], [TASK])
        return self._probes[text]

    def _read_ask(self, text: str, given: Sequence[Term]) -> Sentence:
        if len(text) > MAX_ASK:
            raise ValueError(f"an ask may have at most {MAX_ASK:,} characters")
        ask = Parser(text, self.vocabulary).ask(given)
        if self._omissions:
            self._omissions.check_ask(ask.whole())
        if '"' in text:
            head = ask.head and as_facts_are_read(ask.head, self._implied)
            ask = ask._replace(body=as_facts_are_read(ask.body, self._implied), head=head)
        if ask.body.calls or ask.head:
            head = ask.head and with_typed_operands(ask.head, self.vocabulary, ask.body)
            ask = ask._replace(body=with_typed_operands(ask.body, self.vocabulary), head=head)
        return ask._replace(body=without_things(ask.body)) if "Thing" in text else ask

    def _close(self, facts: Sequence[Triple]) -> list[Triple]:
        closure = self.closure
        heads = (rule.head for rule in closure.program.rules if rule.head)
        named = [(THING, term, None) for head in heads for term in head[1:] if type(term) is str]
        closure.meter.start(FILE_LIMITS, len(facts))
        try:
            closure.give([*facts, *named], Given(ORIGIN_ONTOLOGY))
            closure.fire_unconditional()
            closure.settle()
            clashes = merge_values(closure, (0, 0), lambda a, b: may_be_same(a, b, names_differ=False))
        except LimitReached as limit:
            raise CannotStart(f"over the ontology's own facts, {limit}") from None
        closure.commit()
        return clashes


def read_files(files: Mapping[str, bytes]) -> tuple[Ontology, "LoadedOwl | None"]:
    ontology_files, rule_files = (
        {name: files[name] for name in sorted(files) if name.lower().endswith(suffixes)}
        for suffixes in (ONTOLOGY_SUFFIXES, RULE_SUFFIX)
    )
    if not ontology_files:
        return Ontology(None, rule_files), None
    from veche_ontology.owl.loading import LoadedOwl  # rdflib and owlready2 are slow to import.

    with collection_paused():
        loaded = LoadedOwl(ontology_files)
        return Ontology(loaded, rule_files), loaded


def _read_rules(file: str, content: bytes, vocabulary: Vocabulary, written: list[WrittenRule]) -> Iterator[Rule]:
    """One for each atom of a head. Each rule is also added to `written`, whole."""
    places: dict[str, str] = {}
    try:
        for name, line, body, head in Parser(decoded(file, content), vocabulary).rules():
            assert head is not None
            place = f"{file}:{line}"
            if name and places.setdefault(name, place) != place:
                raise CannotStart(f"{place}: the rule at {places[name]} is already called `{name}`")
            text = f"{body} -> {head}".strip()
            written.append(WrittenRule(name or text, text, place))
            for atom in head.atoms:
                yield Rule(name or text, body, atom, place)
    except RuleSyntaxError as error:
        raise CannotStart(f"{file}:{error.line}:{error.column}: {error}") from None


def _typed(rule: Rule, vocabulary: Vocabulary) -> Rule:
    try:
        return replace(rule, body=with_typed_operands(rule.body, vocabulary)) if rule.place else rule
    except ValueError as error:
        raise CannotStart(f"{rule.place}: in the rule `{rule.name}`, {error}") from None
