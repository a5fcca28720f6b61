"""What the files say but the engine does not hold: harmless until a rule or an ask needs it, and then an error."""

from collections.abc import Sequence

from veche_ontology.engine.program import Program
from veche_ontology.language.rules import DIFFERENT_FROM, Body, Triple
from veche_ontology.language.values import Variable
from veche_schemas.errors import CannotStart


class Omissions:
    def __init__(self, irregular: Sequence[tuple[Triple, str]] = (), large_groups: Sequence[str] = ()) -> None:
        """Each irregular statement comes with why it was left out. A large group is an AllDifferent, by its name."""
        self._irregular = irregular
        self._large_groups = large_groups

    def __bool__(self) -> bool:
        return bool(self._irregular or self._large_groups)

    def check_rules(self, program: Program) -> None:
        """Raises CannotStart if a team's rule could have used an irregular statement."""
        for (predicate, _, _), why in self._irregular:
            affected = program.downstream(predicate)
            for rule in (rule for rule in program.rules if rule.place):
                if any(atom[0] in affected for atom in rule.body.patterns()):
                    raise CannotStart(f"{why}, and the rule `{rule.name}` depends on it")

    def check_ask(self, ask: Body) -> None:
        """Raises ValueError if the ask looks for something that was left out."""
        for predicate, subject, _ in ask.patterns():
            for statement, why in self._irregular:
                if statement[0] == predicate and (type(subject) is Variable or subject == statement[1]):
                    raise ValueError(f"the ask needs a statement that was left out: {why}")
            # One pair by itself is settled by supposing that the two are the same.
            if predicate == DIFFERENT_FROM and self._large_groups and (ask.variables() or ask != Body(ask.atoms[:1])):
                raise ValueError(
                    f"an ask can test only one named pair against the {self._large_groups[0]}: "
                    "put differentFrom in a rule, and ask for its conclusion"
                )
