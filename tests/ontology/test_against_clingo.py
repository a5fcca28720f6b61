import random
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import pytest

from tests.ontology import programs, tallying
from tests.ontology.writing import facts
from veche_schemas.errors import Failure
from veche_schemas.v1.rules_pb2 import (
    ORIGIN_BUILTIN,
    ORIGIN_MEMORY,
    ORIGIN_ONTOLOGY,
    ORIGIN_RULE,
    ORIGIN_TASK,
    ProofStep,
)


def as_facts(atoms):
    return facts(" ".join(map(programs.text, sorted(atoms))))


@pytest.mark.parametrize(("kind", "seed"), [*product([programs], range(60)), *product([tallying], range(30))])
def test_any_mix_of_adds_retractions_and_overlays_gives_clingos_model_with_valid_proofs(kind, seed):
    rng = random.Random(seed)
    rules, shared = kind.random_rules(rng), kind.random_facts(rng, 6)
    ontology = programs.load(rules, shared)
    tenants = [(ontology.knowledge(), {}) for _ in range(2)]
    for _ in range(25):
        knowledge, memories = rng.choice(tenants)
        memory_id = f"m{rng.randrange(6)}"
        if (choice := rng.random()) < 0.15:
            batch = {f"m{rng.randrange(6)}": kind.random_facts(rng, 5) for _ in range(3)}
            memories |= batch
            knowledge.add_all((name, as_facts(atoms)) for name, atoms in batch.items())
        elif choice < 0.6:
            memories[memory_id] = kind.random_facts(rng, 5)
            knowledge.add(memory_id, as_facts(memories[memory_id]))
        else:
            memories.pop(memory_id, None)
            knowledge.retract(memory_id)
        task, narrow = (kind.random_facts(rng, rng.choice([0, 4])) for _ in range(2))
        verdict = knowledge.decide(as_facts(task), programs.ASKS, memories={"narrow": as_facts(narrow)})

        sources = {(ORIGIN_MEMORY, name): atoms for name, atoms in (memories | {"narrow": narrow}).items()}
        sources |= {(ORIGIN_TASK, ""): task, (ORIGIN_ONTOLOGY, ""): shared}
        model = programs.clingo_model(rules, set().union(*sources.values()))
        answered = programs.answered(verdict)
        assert set(answered) == model
        for fact, proof in answered.items():
            programs.check_proof(fact, proof, rules, sources, model)


@pytest.mark.parametrize(
    ("leaf", "conclusion"), [("C0x(b)", "C0y(b)"), ("C0x(a)", "C0y(b)")], ids=["never given", "does not follow"]
)
def test_the_checker_refuses_a_wrong_proof(leaf, conclusion):
    rules = [programs.Rule("r", ("C0y", "?x"), [("C0x", "?x")], [], [])]
    proof = [
        ProofStep(fact=leaf, origin=ORIGIN_TASK),
        ProofStep(fact=conclusion, rule="r", premises=[0], origin=ORIGIN_RULE),
    ]
    with pytest.raises(AssertionError):
        programs.check_proof(("C0y", "b"), proof, rules, {(ORIGIN_TASK, ""): {("C0x", "a")}}, set())


@pytest.mark.parametrize(("stated", "premises"), [("4", [0, 1]), ("3", [0])], ids=["wrong sum", "a member is missing"])
def test_the_checker_refuses_a_wrong_aggregate(stated, premises):
    aggregate = tallying.Aggregate("sum", "?r", [("n0", "?i", "?v")], [], [])
    proof = [ProofStep(fact="n0(a, 1)"), ProofStep(fact="n0(b, 2)")]
    model = {programs.parse(step.fact) for step in proof}

    def check(stated, premises):
        step = ProofStep(fact=f"{stated} = sum(?v : n0(?i, ?v))", premises=premises, origin=ORIGIN_BUILTIN)
        return aggregate.check(step, proof, {}, model)

    assert check("3", [0, 1]) == "3"
    with pytest.raises(AssertionError):
        check(stated, premises)


@dataclass
class DividingRule(programs.Rule):
    """Its body divides by ?v. For clingo, a division by zero then counts as `guess` says."""

    guess: bool = False

    def conditions(self):
        return ["6 / ?v > 1"]

    def asp_conditions(self):
        return ["Vv < 6", f"Vv {'>=' if self.guess else '>'} 0"]


@pytest.mark.parametrize("seed", range(15))
def test_a_verdict_that_is_given_holds_whatever_a_division_by_zero_is_taken_to_mean(seed):
    rng = random.Random(seed)
    heads = [programs.random_atom(rng, ["?x"], [0]) for _ in range(2)]
    dividing = [DividingRule(f"d{n}", head, [("n0", "?x", "?v")], [], []) for n, head in enumerate(heads)]
    rules = tallying.random_rules(rng)
    knowledge = programs.load([*dividing, *rules], set()).knowledge()
    standing = tallying.random_facts(rng, 5) | {("n0", "a", "0")}
    knowledge.add("m", as_facts(standing))
    task = programs.random_facts(rng, 3)
    guessed = product(*([replace(rule, guess=guess) for guess in (False, True)] for rule in dividing))
    models = [programs.clingo_model([*each, *rules], standing | task) for each in guessed]
    given = 0
    for atom in product(programs.CLASSES, programs.INDIVIDUALS):
        with suppress(Failure):
            (conclusion,) = knowledge.decide(as_facts(task), [programs.text(atom)]).conclusions
            assert {atom in model for model in models} == {bool(conclusion.answers)}
            given += 1
    assert given
