"""Random stratified programs, with clingo as their oracle and a proof checker that shares no code with the reasoner."""

import re
from dataclasses import dataclass

import clingo

from tests.ontology.writing import ontology
from veche_schemas.v1 import rules_pb2

INDIVIDUALS = ["a", "b", "c", "d"]
LEVELS = 4
CLASSES = {f"C{level}{n}": level for level in range(LEVELS) for n in "xy"}
LINKS = {f"p{level}": level for level in range(LEVELS)}
PREDICATES = CLASSES | LINKS
NUMBERS = [f"n{level}" for level in range(LEVELS)]
ASKS = [f"{name}(?s)" for name in CLASSES] + [f"{name}(?s, ?t)" for name in (*LINKS, *NUMBERS)]


@dataclass
class Rule:
    name: str
    head: tuple
    body: list
    absent: list
    unequal: list

    def conditions(self):
        return [f"swrlb:notEqual({a}, {b})" for a, b in self.unequal]

    def asp_conditions(self):
        return [f"{asp_term(a)} != {asp_term(b)}" for a, b in self.unequal]

    def check_conditions(self, premises, proof, binding, model):
        for pair in self.unequal:
            step = proof[next(premises)]
            _, left, right = atom = parse(step.fact)
            assert _matches(("swrlb:notEqual", *pair), atom, binding), step
            assert (step.origin, left == right) == (rules_pb2.ORIGIN_BUILTIN, False), step

    def swrl(self):
        body = [*map(text, self.body), *self.conditions(), *(f"not {text(atom)}" for atom in self.absent)]
        return f"{self.name}: {' ^ '.join(body)} -> {text(self.head)}"

    def asp(self):
        body = [*map(asp, self.body), *self.asp_conditions(), *(f"not {asp(atom)}" for atom in self.absent)]
        return f"{asp(self.head)} :- {', '.join(body)}."


def text(atom):
    return f"{atom[0]}({', '.join(atom[1:])})"


def random_atom(rng, terms, levels=range(LEVELS)):
    name = rng.choice([name for name, level in PREDICATES.items() if level in levels])
    return (name, *(rng.choice(terms) for _ in range(1 if name in CLASSES else 2)))


def random_facts(rng, most):
    return {random_atom(rng, INDIVIDUALS) for _ in range(rng.randint(0, most))}


def random_rules(rng):
    rules = []
    for n in range(rng.randint(4, 16)):
        level = rng.randrange(LEVELS)
        body = [random_atom(rng, ["?x", "?y", "?z"] * 3 + ["a"], range(level + 1)) for _ in range(rng.randint(0, 3))]
        bound = sorted({term for atom in body for term in atom[1:]}) * 3 + ["b"]
        absent = [random_atom(rng, bound, range(level)) for _ in range(rng.randint(not body, 2) if level else 0)]
        absent = [_with_any(atom, rng.randrange(1, len(atom))) if rng.random() < 0.4 else atom for atom in absent]
        unequal = [(rng.choice(bound), rng.choice(bound))] if rng.random() < 0.15 else []
        if body or absent:
            rules.append(Rule(f"r{n}", random_atom(rng, bound, [level]), body, absent, unequal))
    return rules


def load(rules, stated):
    turtle = "".join(
        f":{a[1]} a :{a[0]} .\n" if len(a) == 2 else f":{a[1]} :{a[0]} {'' if a[0] in NUMBERS else ':'}{a[2]} .\n"
        for a in sorted(stated)
    )
    declared = {"classes": " ".join(CLASSES), "links": " ".join(LINKS), "values": " ".join(NUMBERS)}
    return ontology(turtle, "\n".join(map(Rule.swrl, rules)), **declared)


def clingo_model(rules, stated):
    control = clingo.Control(["--warn=none", "0"])
    control.add("\n".join([*map(Rule.asp, rules), *(f"{asp(atom)}." for atom in stated)]))
    control.ground()
    with control.solve(yield_=True) as found:
        (model,) = [each.symbols(atoms=True) for each in found]
    return {(atom.name[1:], *map(str, atom.arguments)) for atom in model if atom.name[0] == "q"}


def answered(verdict):
    """Each fact that `ASKS` found, with its proof."""
    return {
        (name, *(answer.bindings[key] for key in sorted(answer.bindings))): answer.proof
        for name, conclusion in zip([*PREDICATES, *NUMBERS], verdict.conclusions, strict=True)
        for answer in conclusion.answers
    }


def check_proof(goal, proof, rules, sources, model):
    """`sources` maps (origin, memory id) to the facts that were given there."""
    by_name = {rule.name: rule for rule in rules}
    assert parse(proof[-1].fact) == goal
    for position, step in enumerate(proof):
        atom = parse(step.fact)
        if step.origin == rules_pb2.ORIGIN_ABSENCE:
            assert not any(_matches(atom, fact, {}) for fact in model), step
        elif step.origin == rules_pb2.ORIGIN_BUILTIN:
            users = (other for other in proof[position:] if position in other.premises)
            assert next(users, None), step  # The rule that uses it checks it.
        elif step.origin == rules_pb2.ORIGIN_RULE:
            rule, binding = by_name[step.rule], {}
            assert all(premise < position for premise in step.premises)
            premises, conditions = iter(step.premises), (rules_pb2.ORIGIN_ABSENCE, rules_pb2.ORIGIN_BUILTIN)
            for pattern in rule.body:
                premise = proof[next(premises)]
                assert premise.origin not in conditions, step
                assert _matches(pattern, parse(premise.fact), binding), step
            rule.check_conditions(premises, proof, binding, model)
            for pattern, n in zip(rule.absent, premises, strict=True):
                assert proof[n].origin == rules_pb2.ORIGIN_ABSENCE, step
                assert _matches(pattern, parse(proof[n].fact), binding), step
            assert binding.get("?any", "?any") == "?any"
            assert _matches(rule.head, atom, binding), step
        else:
            assert atom in sources[step.origin, step.memory_id], step


def parse(fact):
    return tuple(re.findall(r"[^(), ]+", fact.removeprefix("not ")))


def _with_any(atom, position):
    return (*atom[:position], "?any", *atom[position + 1 :])


def _matches(pattern, fact, binding):
    return pattern[0] == fact[0] and all(
        (binding.setdefault(term, value) if term[0] == "?" else term) == value
        for term, value in zip(pattern[1:], fact[1:], strict=True)
    )


def asp(atom):
    return f"q{atom[0]}({','.join(map(asp_term, atom[1:]))})"


def asp_term(term):
    return "_" if term == "?any" else term.replace("?", "V")
