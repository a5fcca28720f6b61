import contextlib
import random

import owlrl
import pytest
import rdflib

from tests.ontology.programs import parse, text
from tests.ontology.writing import PREFIXES, facts, files, ontology
from veche_ontology.assessment import OntologyFiles
from veche_ontology.language.rules import CLASH
from veche_schemas.errors import Failure
from veche_schemas.v1.rules_pb2 import ORIGIN_ONTOLOGY

CLASSES, LINKS, INDIVIDUALS = ["A", "B", "C", "D", "E"], ["p", "q", "r"], ["a", "b", "c", "d"]
DECLARED = {"classes": " ".join(CLASSES), "links": " ".join(LINKS)}
ASKS = {name: f"{name}(?s)" for name in CLASSES} | {name: f"{name}(?s, ?t)" for name in [*LINKS, "sameAs"]}
TEST = rdflib.Namespace("http://example.org/test#")


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def fill(self, *templates):
        """Picks a template, and fills each of its slots with a random name or expression."""
        slots = {"C": CLASSES, "P": LINKS}
        parts = self.rng.choice(templates).split(" ")
        nested = {"SUB": self.subclass, "SUPER": self.superclass}
        return " ".join(
            f":{self.rng.choice(slots[p])}" if p in slots else nested.get(p, lambda p=p: p)() for p in parts
        )

    def subclass(self):
        return self.fill(
            *["C"] * 6,
            "[ owl:intersectionOf ( SUB C ) ]",
            "[ owl:unionOf ( C SUB ) ]",
            "[ owl:onProperty P ; owl:someValuesFrom SUB ]",
            "[ owl:onProperty P ; owl:hasValue :named ]",
        )

    def superclass(self):
        return self.fill(
            *["C"] * 6,
            "[ owl:intersectionOf ( C SUPER ) ]",
            "[ owl:onProperty P ; owl:allValuesFrom SUPER ]",
            "[ owl:onProperty P ; owl:hasValue :named ]",
            '[ owl:onProperty P ; owl:maxCardinality "1"^^xsd:nonNegativeInteger ]',
        )

    def axiom(self):
        """No keys, since owlrl does not compare the last property of a key. test_owl.py covers them."""
        return self.fill(
            *["SUB rdfs:subClassOf SUPER ."] * 8,
            "C owl:equivalentClass C .",
            "C owl:disjointWith C .",
            "C rdfs:subClassOf [ owl:complementOf C ] .",
            *(f"P {word} P ." for word in ("rdfs:subPropertyOf", "owl:equivalentProperty", "owl:inverseOf")),
            "P owl:propertyChainAxiom ( P P ) .",
            *(f"P rdfs:{word} C ." for word in ("domain", "range")),
            *(f"P a owl:{word}Property ." for word in ("Transitive", "Symmetric", "Functional", "InverseFunctional")),
            *(f"P a owl:{word}Property ." for word in ("Asymmetric", "Irreflexive")),
        )

    def fact(self):
        name = self.rng.choice([*CLASSES, *LINKS * 3, "sameAs"])
        return (name, *self.rng.sample(INDIVIDUALS, 1 if name in CLASSES else 2))


def triple(fact):
    if len(fact) == 2:
        return TEST[fact[1]], rdflib.RDF.type, TEST[fact[0]]
    return TEST[fact[1]], rdflib.OWL.sameAs if fact[0] == "sameAs" else TEST[fact[0]], TEST[fact[2]]


def owlrl_closure(schema, stated):
    graph = rdflib.Graph().parse(data=PREFIXES + schema, format="turtle")
    graph += map(triple, stated)
    semantics = owlrl.OWLRL_Semantics(graph, False, False)
    semantics.closure()
    return graph, not semantics.error_messages


@pytest.mark.parametrize("seed", range(40))
def test_a_random_rl_ontology_has_owlrls_closure_and_owlrl_accepts_each_step(seed):
    generator = Generator(seed)
    schema = "\n".join(generator.axiom() for _ in range(7)) + "\n"
    stated = sorted({generator.fact() for _ in range(8)})
    turtle = schema + "".join(" ".join(term.n3() for term in triple(fact)) + " .\n" for fact in stated)
    ours = OntologyFiles(files(turtle, **DECLARED))
    theirs, consistent = owlrl_closure(schema, stated)

    assert ours.assess().consistent == consistent
    assert not ours.ontology.outside_profile
    if not consistent:
        return
    answers = {name: ours.conclude(ask).answers for name, ask in ASKS.items()}
    found = {(name, *(a.bindings[key] for key in sorted(a.bindings))) for name in ASKS for a in answers[name]}
    everyone = [*INDIVIDUALS, "named"]
    possible = [(name, s) for name in CLASSES for s in everyone]
    possible += [(name, s, t) for name in [*LINKS, "sameAs"] for s in everyone for t in everyone]
    trivial = {("sameAs", s, s) for s in everyone}
    assert found - trivial == {fact for fact in possible if triple(fact) in theirs} - trivial

    steps = {}
    for proof in (answer.proof for name in ASKS for answer in answers[name]):
        for step in proof:
            if step.origin == ORIGIN_ONTOLOGY:
                assert parse(step.fact) in stated
            else:
                steps[parse(step.fact)] = [parse(proof[n].fact) for n in step.premises]

    # Each step gets individuals of its own, so one run of owlrl checks them all apart.
    def apart(fact, n):
        return (fact[0], *(term if term == "named" else f"{term}{n}" for term in fact[1:]))

    sample = list(enumerate(generator.rng.sample(sorted(steps), min(len(steps), 8))))
    checked, _ = owlrl_closure(schema, [apart(premise, n) for n, fact in sample for premise in steps[fact]])
    assert [fact for n, fact in sample if triple(apart(fact, n)) not in checked] == []


@pytest.mark.parametrize("seed", range(40))
def test_retraction_through_equality_and_clashes_leaves_what_a_fresh_start_derives(seed):
    generator = Generator(seed)
    axioms = [generator.axiom() for _ in range(5)] + [generator.fill("C owl:hasKey ( P ) .")]
    loaded = ontology("\n".join(axioms), **DECLARED)
    knowledge, memories = loaded.knowledge(), {}
    for _ in range(20):
        memory_id = f"m{generator.rng.randrange(5)}"
        memories[memory_id] = facts(" ".join(text(generator.fact()) for _ in range(generator.rng.randrange(3))))
        knowledge.add(memory_id, memories[memory_id])
        fresh = loaded.knowledge()
        fresh.add_all(memories.items())
        with contextlib.suppress(Failure):  # The overlay must vanish even when it is inconsistent.
            knowledge.decide(facts(text(generator.fact())), ["A(?x) -> B(?x)"])
        assert closure_of(knowledge, loaded) == closure_of(fresh, loaded)


def closure_of(knowledge, loaded):
    relations = knowledge._standing.closure.relations
    return {fact for name in [*loaded.vocabulary.terms, CLASH] for fact in relations[name].facts}
