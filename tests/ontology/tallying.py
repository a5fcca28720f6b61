"""Random rules with aggregates: as text, as clingo's, and as a check of their proofs by brute force."""

import itertools
import re
from dataclasses import dataclass
from fractions import Fraction

from tests.ontology import programs
from tests.ontology.programs import INDIVIDUALS, LEVELS, asp, asp_term, parse, random_atom, text
from veche_schemas.v1 import rules_pb2

FOLDS = {"sum": sum, "count": len, "min": min, "max": max, "avg": lambda values: Fraction(sum(values), len(values))}


@dataclass
class Aggregate:
    function: str
    result: str
    body: list
    absent: list
    unequal: list

    def own(self, outer):
        return sorted({term for atom in self.body for term in atom[1:] if term[0] == "?"} - set(outer))

    def swrl(self):
        inner = [*map(text, self.body), *(f"{a} != {b}" for a, b in self.unequal)]
        inner += [f"not {text(atom)}" for atom in self.absent]
        return f"{self.result} = {self.function}(?v : {' ^ '.join(inner)})"

    def asp(self, outer, function, result):
        inner = [*map(asp, self.body), *(f"{asp_term(a)} != {asp_term(b)}" for a, b in self.unequal)]
        inner += [f"not {asp(atom)}" for atom in self.absent]
        terms = ",".join(map(asp_term, ["?v", *self.own(outer)]))
        return f"{result} = #{function} {{ {terms} : {', '.join(inner)} }}"

    def members(self, binding, model):
        own, numbers = self.own(binding), {fact[2] for fact in model if fact[0] in programs.NUMBERS}
        for values in itertools.product(*(sorted(numbers) if name == "?v" else INDIVIDUALS for name in own)):
            known = binding | dict(zip(own, values, strict=True))
            facts, absent = ([tuple(known.get(t, t) for t in a) for a in part] for part in (self.body, self.absent))
            differ = all(known.get(a, a) != known.get(b, b) for a, b in self.unequal)
            if differ and model.issuperset(facts) and model.isdisjoint(absent):
                yield int(known["?v"]), facts

    def check(self, step, proof, binding, model):
        """Returns the result, once it and the facts that went in are what trying every binding gives."""
        members = list(self.members(binding, model))
        stated, function = re.match(r"(\S+) = (\w+)\(", step.fact).groups()
        assert (step.origin, function) == (rules_pb2.ORIGIN_BUILTIN, self.function), step
        assert abs(Fraction(stated) - FOLDS[function]([value for value, _ in members])) < Fraction(1, 10**45), step
        conditions = (rules_pb2.ORIGIN_ABSENCE, rules_pb2.ORIGIN_BUILTIN)
        listed = {parse(proof[n].fact) for n in step.premises if proof[n].origin not in conditions}
        assert listed == {fact for _, facts in members for fact in facts}, step
        return stated


@dataclass
class TallyingRule(programs.Rule):
    aggregates: list
    above: int | None
    """What the last aggregate must pass, unless the head takes its result."""

    def conditions(self):
        threshold = [] if self.above is None else [f"{self.aggregates[-1].result} > {self.above}"]
        return [*map(Aggregate.swrl, self.aggregates), *threshold]

    def asp_conditions(self):
        outer, found = {term for atom in self.body for term in atom[1:]}, []
        for aggregate in self.aggregates:
            result, count = asp_term(aggregate.result), f"N{asp_term(aggregate.result)}"
            found.append(aggregate.asp(outer, aggregate.function.replace("avg", "sum"), result))
            if aggregate.function in ("min", "max", "avg"):
                found += [aggregate.asp(outer, "count", count), f"{count} > 0"]
        if self.above is not None:  # clingo has no fractions, so an average is compared as a sum.
            found.append(f"{result} > {self.above}" + (f" * {count}" if aggregate.function == "avg" else ""))
        return found

    def check_conditions(self, premises, proof, binding, model):
        outer = dict(binding)
        for aggregate in self.aggregates:
            binding[aggregate.result] = result = aggregate.check(proof[next(premises)], proof, outer, model)
        if self.above is not None:
            assert proof[next(premises)].fact == f"{result} > {self.above}"
            assert Fraction(result) > self.above


def random_aggregate(rng, result, outer, level, functions):
    terms, lower = ["?i", "?j", *outer, *outer, "a"], range(level)
    body = [random_atom(rng, terms, lower) for _ in range(rng.randint(0, 2))]
    body.append((f"n{rng.choice(lower)}", rng.choice(["?i", "?i", *outer]), "?v"))
    bound = sorted({term for atom in body for term in atom[1:]} - {"?v"} | set(outer))
    absent = [random_atom(rng, bound, lower)] if rng.random() < 0.3 else []
    unequal = [(rng.choice(bound), rng.choice(bound))] if rng.random() < 0.25 else []
    return Aggregate(rng.choice(functions), result, body, absent, unequal)


def random_rules(rng):
    rules = programs.random_rules(rng)[:6]
    for n in range(rng.randint(3, 6)):
        level = rng.randrange(1, LEVELS)
        body = [random_atom(rng, ["?x", "?y"], range(level + 1)) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        outer = sorted({term for atom in body for term in atom[1:]})
        bound, above = [*outer, *outer, "b"], rng.choice([None, rng.randint(-1, 4)])
        functions = [name for name in FOLDS if name != "avg" or above is not None]
        results = rng.choice([["?r"], ["?r"], ["?q", "?r"]])
        aggregates = [random_aggregate(rng, result, outer, level, functions) for result in results]
        head = (f"n{level}", rng.choice(bound), "?r") if above is None else random_atom(rng, bound, [level])
        absent = [random_atom(rng, bound, range(level))] if rng.random() < 0.25 else []
        rules.append(TallyingRule(f"t{n}", head, body, absent, [], aggregates, above))
    return rules


def random_facts(rng, most):
    count = rng.randint(0, most)
    numbers = {(f"n{rng.choice([0, 0, 1])}", rng.choice(INDIVIDUALS), str(rng.randint(-2, 5))) for _ in range(count)}
    return programs.random_facts(rng, 2 * most) | numbers
