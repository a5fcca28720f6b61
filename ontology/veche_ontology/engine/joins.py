"""Writes, for one predicate, a Python function that draws every consequence of a new fact.

A name or a literal can never become code: the source consists of this module's templates and of identifiers that
it numbers itself. Predicates, constants, rules and built-ins reach the function as arguments.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeAlias

from veche_ontology.engine.relations import OBJECT, SUBJECT, Relations
from veche_ontology.language.builtin.definition import Builtin, Undefined
from veche_ontology.language.limits import Meter
from veche_ontology.language.rules import CLASH, Call, Derivation, Rule, Triple
from veche_ontology.language.values import Term, Variable

Trigger: TypeAlias = Callable[[Triple], None]

_MAX_LOOPS = 16  # Python nests at most 20 loops and 100 blocks. Longer rules are interpreted.


class TriggerHost(Protocol):
    """The closure that a trigger reads and adds to."""

    relations: Relations
    added: list[Triple]
    arrived: list[Triple]
    meter: Meter

    def defer(self, fact: Triple, derivation: Derivation) -> None: ...

    def interpret(self, rule: Rule, seed: int, fact: Triple) -> None: ...

    def suspect(self, rule: Rule, seed: int, fact: Triple) -> None: ...


class Triggers(dict[str, Trigger]):
    """By predicate, each made when a fact first needs it."""

    def __init__(self, make: Callable[[str], Trigger]) -> None:
        self._make = make

    def __missing__(self, predicate: str) -> Trigger:
        trigger = self[predicate] = self._make(predicate)
        return trigger


class CompiledTrigger:
    """One predicate's trigger, compiled once and bound to each closure that needs it."""

    def __init__(self, predicate: str, uses: Sequence[tuple[Rule, int]], *, negated: bool) -> None:
        self._arguments: dict[Hashable, tuple[str, Callable[[TriggerHost], object]]] = {}
        indexes = self.argument("indexes", lambda closure: closure.relations[predicate].indexes)
        lines = ["_, s, o = f", f"for position, index in {indexes}: index[f[position]][f] = None"]
        if negated:
            lines.append("arrive(f)")
        for rule, seed in uses:
            if len(rule.body.atoms) + sum(1 + len(call.outputs) // 2 for call in rule.body.calls) > _MAX_LOOPS:
                lines.append(f"interpret({self.constant(rule)}, {seed:d}, f)")
            else:
                lines += _Join(self, rule, seed).lines
        names = ", ".join(name for name, _ in self._arguments.values())
        self.text = "\n".join(
            [
                f"def bind(push, defer, arrive, interpret, suspect, meter, spend, {names}):",
                " def trigger(f):",
                *(f"  {line}" for line in lines),
                " return trigger",
            ]
        )
        scope: dict[str, Any] = {"__builtins__": {"len": len, "tuple": tuple, "Undefined": Undefined}}
        exec(compile(self.text, "<joins>", "exec"), scope)
        self._bind: Callable[..., Trigger] = scope["bind"]

    def bind(self, closure: TriggerHost) -> Trigger:
        fixed = (closure.added.append, closure.defer, closure.arrived.append, closure.interpret, closure.suspect)
        arguments = (find(closure) for _, find in self._arguments.values())
        return self._bind(*fixed, closure.meter, closure.meter.spend, *arguments)

    def argument(self, key: Hashable, find: Callable[[TriggerHost], object]) -> str:
        return self._arguments.setdefault(key, (f"k{len(self._arguments)}", find))[0]

    def constant(self, value: Hashable) -> str:
        return self.argument(("constant", value), lambda _: value)

    def facts(self, predicate: str) -> str:
        return self.argument(("facts", predicate), lambda closure: closure.relations[predicate].facts)

    def lookup(self, predicate: str, position: int) -> str:
        return self.argument((position, predicate), lambda closure: closure.relations[predicate].lookup(position))


class _Join:
    """The nested loops of one rule, starting from the new fact `f` in the place of one of its atoms."""

    def __init__(self, source: CompiledTrigger, rule: Rule, seed: int) -> None:
        self.lines: list[str] = []
        self._source = source
        self._head = rule.head
        self._head_is_new = False
        self._depth = 0
        self._bound: dict[Term, str] = {}
        self._premises = {seed: "f"}
        atoms, calls = dict(enumerate(rule.body.atoms)), list(rule.body.calls)
        _, subject, value = atoms.pop(seed)
        self._match(subject, "s")
        self._match(value, "o")
        while atoms or calls:
            # A rule names a property twice where it has many values, so of equal costs that one goes last.
            used = {rule.body.atoms[n][0] for n in self._premises}
            best = min(atoms, key=lambda n: (self._cost(atoms[n]), atoms[n][0] in used), default=None)
            ready = next((call for call in calls if all(map(self._known, call.inputs))), None)
            if best is not None and (ready is None or self._cost(atoms[best]) == 0):
                if not self._bind_by_fewer(best, atoms):
                    self._join(best, atoms.pop(best))
            elif ready:
                calls.remove(ready)
                self._call(ready, rule, seed)
        self._conclude(rule)

    def _cost(self, atom: Triple) -> int:
        """A test is cheapest. A subject has few values, an object may have many subjects, and a constant most."""
        _, subject, value = atom
        if self._known(subject):
            return 0 if self._known(value) else 1
        return 2 if value in self._bound else 3 if value is not None and self._known(value) else 4

    def _bind_by_fewer(self, best: int, atoms: dict[int, Triple]) -> bool:
        """Where a second atom leads to the same variable, it takes its values from whichever has fewer facts.

        In `line(?c, ?l) ^ receipt(?l, ?r)`, trying all of a claim's lines for each receipt would be quadratic.
        """
        ways = {
            n: (atom, known, free)
            for n, atom in atoms.items()
            for known, free in ((SUBJECT, OBJECT), (OBJECT, SUBJECT))
            if atom[known] in self._bound and not self._known(atom[free])
        }
        if best not in ways:
            return False
        variable = atoms[best][ways[best][2]]
        other = next((n for n, (atom, _, free) in ways.items() if n != best and atom[free] == variable), None)
        if other is None:
            return False
        for n in (best, other):
            atom, known, _ = ways[n]
            self._open(f"if b{n} := {self._source.lookup(atom[0], known)}({self._term(atom[known])}):")
        first, second = (f"(b{n}, {ways[n][2]})" for n in (best, other))
        self._write(f"b{best}, p{best} = {first} if len(b{best}) <= len(b{other}) else {second}")
        self._skip_known_head()
        self._write(f"spend(len(b{best}))")
        self._loop(f"for g{best} in b{best}:")
        self._match(variable, f"g{best}[p{best}]")
        return True

    def _join(self, n: int, atom: Triple) -> None:
        predicate, subject, value = atom
        fact = self._premises[n] = f"f{n}"
        cost = self._cost(atom)
        if cost == 0:
            self._skip_known_head()
            self._open(f"if ({fact} := {self._triple(atom)}) in {self._source.facts(predicate)}:")
            return
        if cost == 4:
            found = f"tuple({self._source.facts(predicate)})"
        else:
            position = SUBJECT if cost == 1 else OBJECT
            found = f"{self._source.lookup(predicate, position)}({self._term(atom[position])})"
        self._open(f"if b{n} := {found}:")
        self._skip_known_head()
        self._write(f"spend(len(b{n}))")
        self._loop(f"for {fact} in b{n}:")
        for position, term in [(p, term) for p, term in ((SUBJECT, subject), (OBJECT, value)) if not self._known(term)]:
            self._match(term, f"{fact}[{position}]")

    def _call(self, call: Call, rule: Rule, seed: int) -> None:
        assert isinstance(call.builtin, Builtin)
        row, rows = f"r{self._depth}", f"q{self._depth}"
        inputs = ", ".join(map(self._term, call.inputs))
        self._write(f"try: {rows} = {self._source.constant(call.builtin.rows)}(meter, {inputs})")
        self._write(f"except Undefined: {rows} = (); suspect({self._source.constant(rule)}, {seed:d}, f)")
        self._loop(f"for {row} in {rows}:")
        for n, term in enumerate(call.outputs):
            self._match(term, f"{row}[{n}]")

    def _conclude(self, rule: Rule) -> None:
        parts = [
            self._source.constant(rule),
            *(self._premises[n] for n in range(len(rule.body.atoms))),
            *map(self._triple, rule.body.absent),
            *(f"({', '.join(map(self._term, call.arguments))},)" for call in rule.body.calls),
        ]
        derivation = f"({', '.join(parts)})"
        facts = self._source.facts(rule.head[0] if rule.head else CLASH)
        if rule.head:
            self._skip_known_head()
        else:
            self._open(f"if (h := ({self._source.constant(CLASH)}, {derivation}, None)) not in {facts}:")
        self._write(f"defer(h, {derivation})" if rule.body.absent else f"{facts}[h] = {derivation}; push(h)")

    def _skip_known_head(self) -> None:
        """As early as the head's terms are known, since most matches would only derive it again."""
        if self._head and not self._head_is_new and all(map(self._known, self._head[1:])):
            self._open(f"if (h := {self._triple(self._head)}) not in {self._source.facts(self._head[0])}:")
            self._head_is_new = True

    def _match(self, term: Term, expression: str) -> None:
        if not self._known(term):
            self._bound[term] = expression
        elif term is not None:
            self._open(f"if {expression} == {self._term(term)}:")

    def _known(self, term: Term) -> bool:
        return type(term) is not Variable or term in self._bound

    def _term(self, term: Term) -> str:
        return "None" if term is None else self._bound.get(term) or self._source.constant(term)

    def _triple(self, atom: Triple) -> str:
        return f"({self._source.constant(atom[0])}, {self._term(atom[1])}, {self._term(atom[2])})"

    def _write(self, line: str) -> None:
        self.lines.append(" " * self._depth + line)

    def _loop(self, line: str) -> None:
        self._open(line)
        self._head_is_new = False

    def _open(self, line: str) -> None:
        self._write(line)
        self._depth += 1
