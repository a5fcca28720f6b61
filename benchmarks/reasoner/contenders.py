"""Each reasoner, behind the same three steps: prepare input (not timed), close the standing facts, answer a task."""

import io
import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from benchmarks.reasoner.university import DATA_PROPERTIES, NAMESPACE, ONTOLOGY, Row, as_ntriples
from veche_ontology import Ontology
from veche_ontology.language.rules import DIFFERENT_FROM, NOTHING, SAME_AS, Rule, Triple
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE
from veche_schemas.v1.task_pb2 import Task

_FACTS_PER_MEMORY = 10


class Contender(Protocol):
    def __init__(self, rows: list[Row]) -> None: ...

    def close(self) -> None: ...

    def students(self) -> int:
        """How many the closure has, to check that all did the same work."""

    def task(self, who: str, rows: list[Row]) -> Callable[[], bool]:
        """What to time: whether the newcomer is a Student."""


class Veche:
    """Standing facts arrive as they do in service, memory by memory, and each task gets its proof."""

    def __init__(self, rows: list[Row]) -> None:
        self._ontology = Ontology.load({"university.ttl": ONTOLOGY})
        self._knowledge = self._ontology.knowledge()
        starts = range(0, len(rows), _FACTS_PER_MEMORY)
        self._log = [
            Memory(id=f"m{n}", facts=_facts(rows[n : n + _FACTS_PER_MEMORY])).SerializeToString() for n in starts
        ]

    def close(self) -> None:
        self._knowledge.add_all((memory.id, memory.facts) for memory in map(Memory.FromString, self._log))

    def students(self) -> int:
        return len(self._knowledge._standing.closure.relations["Student"].facts)

    def task(self, who: str, rows: list[Row]) -> Callable[[], bool]:
        task = Task(facts=_facts(rows), ask=[f"Student({who})"])

        def answer() -> bool:
            (conclusion,) = self._knowledge.decide(task.facts, task.ask).conclusions
            return conclusion.truth == TRUTH_TRUE and len(conclusion.answers[0].proof) > 2

        return answer


class Clingo:
    """Multi-shot: the standing facts are ground once, and each task grounds only the rules that its facts touch."""

    cleans_up = True

    def __init__(self, rows: list[Row]) -> None:
        import clingo

        program = Ontology.load({"university.ttl": ONTOLOGY}).closure.program
        # Without the rules for equality, which these facts never need.
        identity = {SAME_AS, DIFFERENT_FROM, NOTHING}
        rules = [rule for rule in program.rules if identity.isdisjoint(atom[0] for atom in rule.body.atoms)]
        self._clingo, self._tasks = clingo, itertools.count()
        self._control = clingo.Control(["--warn=none"])
        self._control.enable_cleanup = self.cleans_up
        self._base = "\n".join([*(_asp_rule(rule, ()) for rule in rules), *map(_asp_fact, rows)])
        self._step = "\n".join(_asp_rule(rule, new) for rule in rules for new in _subsets(len(rule.body.atoms)))

    def close(self) -> None:
        self._control.add("base", [], self._base)
        self._control.ground([("base", [])])

    def students(self) -> int:
        self._control.add("step", ["t"], self._step)
        self._solve(self._clingo.Function("pUniversity", [self._clingo.Function("u0")]))
        return sum(1 for _ in self._control.symbolic_atoms.by_signature("pStudent", 1))

    def task(self, who: str, rows: list[Row]) -> Callable[[], bool]:
        clingo, control, n = self._clingo, self._control, next(self._tasks)
        facts = " ".join(_asp_fact(row, f"{n},") for row in rows)
        goal = clingo.Function("tStudent", [clingo.Number(n), clingo.Function(who)])

        def answer() -> bool:
            control.add(f"facts{n}", [], facts)
            control.ground([(f"facts{n}", []), ("step", [clingo.Number(n)])])
            return self._solve(goal)

        return answer

    def _solve(self, goal: Any) -> bool:
        with self._control.solve(yield_=True) as models:
            return any(model.contains(goal) for model in models)


class TunedClingo(Clingo):
    """Without the pass that simplifies every standing atom after each solve."""

    cleans_up = False


class ClingoGrounder(Clingo):
    """Never solves. That is enough for these axioms, though not for a task that defeats a standing `not`."""

    def _solve(self, goal: Any) -> bool:
        atom = self._control.symbolic_atoms[goal]
        return atom is not None and atom.is_fact


class Reasonable:
    """It keeps its closure between calls, but cannot take a task's facts back."""

    def __init__(self, rows: list[Row]) -> None:
        import reasonable

        self._reasoner = reasonable.PyReasoner()
        self._folder = tempfile.TemporaryDirectory()
        self._standing = self._file("standing.ttl", ONTOLOGY + as_ntriples(rows).encode())
        self._closure: list[Any] = []

    def close(self) -> None:
        self._reasoner.load_file(self._standing)
        self._closure = self._reasoner.reason()

    def students(self) -> int:
        return len(self._students(self._closure))

    def task(self, who: str, rows: list[Row]) -> Callable[[], bool]:
        path = self._file(f"{who}.ttl", as_ntriples(rows).encode())

        def answer() -> bool:
            self._reasoner.load_file(path)
            return NAMESPACE + who in self._students(self._reasoner.reason())

        return answer

    def _students(self, triples: list[Any]) -> set[str]:
        student = f"{NAMESPACE}Student"
        return {str(s) for s, p, o in triples if str(o) == student and p.endswith("#type") and s.startswith(NAMESPACE)}

    def _file(self, name: str, content: bytes) -> str:
        path = Path(self._folder.name, name)
        path.write_bytes(content)
        return str(path)


class Hermit:
    """Through owlready2, which starts Java and hands it every fact for each question."""

    def __init__(self, rows: list[Row]) -> None:
        import owlready2
        import rdflib

        self._owlready2, self._world = owlready2, owlready2.World()
        self._source = rdflib.Graph().parse(data=ONTOLOGY).serialize(format="nt") + as_ntriples(rows)

    def close(self) -> None:
        self._reason("standing", self._source)

    def students(self) -> int:
        return len(set(self._world[f"{NAMESPACE}Student"].instances()))

    def task(self, who: str, rows: list[Row]) -> Callable[[], bool]:
        def answer() -> bool:
            self._reason(who, as_ntriples(rows))
            return isinstance(self._world[NAMESPACE + who], self._world[f"{NAMESPACE}Student"])

        return answer

    def _reason(self, name: str, ntriples: str) -> None:
        ontology = self._world.get_ontology(f"http://example.org/{name}")
        ontology.load(fileobj=io.BytesIO(ntriples.encode()), format="ntriples")
        self._owlready2.sync_reasoner_hermit(self._world, debug=0)


CONTENDERS: dict[str, type[Contender]] = {
    "veche": Veche,
    "clingo": Clingo,
    "clingo-tuned": TunedClingo,
    "clingo-grounder": ClingoGrounder,
    "reasonable": Reasonable,
    "hermit": Hermit,
}


def _facts(rows: list[Row]) -> list[Any]:
    return [
        {"subject": subject, "predicate": predicate}
        | ({"value": {"string_value": value}} if predicate in DATA_PROPERTIES else {"object": value})
        for subject, predicate, value in rows
    ]


def _subsets(size: int) -> list[tuple[int, ...]]:
    return [new for count in range(1, size + 1) for new in itertools.combinations(range(size), count)]


def _asp_rule(rule: Rule, new: tuple[int, ...]) -> str:
    """The atoms at the positions `new`, and then the head too, belong to the task numbered t."""

    def atom(triple: Triple, in_task: bool) -> str:
        terms = ",".join(f"V{term[1:]}" for term in triple[1:] if term)
        return f"t{triple[0]}(t,{terms})" if in_task else f"p{triple[0]}({terms})"

    body = [atom(each, n in new) for n, each in sorted(enumerate(rule.body.atoms), key=lambda pair: pair[0] not in new)]
    if new and rule.head:
        body.append(f"not {atom(rule.head, False)}")
    return f"{atom(rule.head, bool(new)) if rule.head else ''} :- {', '.join(body)}."


def _asp_fact(row: Row, task: str = "") -> str:
    subject, predicate, value = row
    prefix = "t" if task else "p"
    if predicate == "a":
        return f"{prefix}{value}({task}{subject})."
    target = f'"{value}"' if predicate in DATA_PROPERTIES else value
    return f"{prefix}{predicate}({task}{subject},{target})."
