"""Reads rules and asks: Protégé's SWRL text, with names, `#` comments, `not`, comparisons and aggregates."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from veche_ontology.language.builtin.catalogue import BUILTINS, check_arguments
from veche_ontology.language.builtin.definition import Builtin, negation
from veche_ontology.language.comparisons import ComparisonReader, is_operator, starts_comparison
from veche_ontology.language.limits import MAX_ATOMS
from veche_ontology.language.names import nearest
from veche_ontology.language.rules import Body, Call, Triple
from veche_ontology.language.safety import made_safe, with_shared_variables
from veche_ontology.language.terms import IS_NAME, TermReader
from veche_ontology.language.tokens import described
from veche_ontology.language.values import Term, is_intermediate

_AND, _THEN = ("^", ",", "∧"), ("->", "→")


class RuleSyntaxError(Exception):
    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message)
        self.line, self.column = line, column


class Sentence(NamedTuple):
    name: str
    line: int
    body: Body
    head: Body | None
    """What follows `->`, if anything does."""

    def whole(self) -> Body:
        return self.body.joined(self.head) if self.head else self.body


class Parser(TermReader):
    def ask(self, given: Collection[Term] = ()) -> Sentence:
        """The `given` variables will be replaced by values before it is asked. Raises RuleSyntaxError."""
        try:
            sentence = self._sentence("", 1, given)
            self.expect("", "^ between two atoms")
        except ValueError as error:
            raise RuleSyntaxError(str(error), *self.positions()[self.blamed]) from None
        return sentence

    def rules(self) -> Iterator[Sentence]:
        """Raises RuleSyntaxError."""
        positions, name = self.positions(), ""
        try:
            while token := self.peek():
                line = positions[self.next][0]
                if self.next and line == positions[self.next - 1][0]:
                    self.expect("", "^ between two atoms, or a new line before the next rule")
                name = self.take().removesuffix(":") if token.endswith(":") else ""
                start, self.intermediates = self.next, 0
                sentence = self._sentence(name, line, ())
                if sentence.head is None:
                    self.expect("->", "^ and another atom, or -> and a conclusion")
                elif sentence.head.absent or sentence.head.calls:
                    self.blamed = start
                    raise ValueError("a rule can conclude only classes and properties, without `not` or built-ins")
                yield sentence
        except ValueError as error:
            message = f"in the rule `{name[:80]}`, {error}" if name else str(error)
            raise RuleSyntaxError(message, *positions[self.blamed]) from None

    def _sentence(self, name: str, line: int, given: Collection[Term]) -> Sentence:
        start = self.next
        body = Body() if self.tokens[start] in _THEN else self._conjunction()
        head = None
        if self.tokens[self.next] in _THEN:
            self.take()
            head = self._conjunction()
        self.blamed = start
        if body.calls:
            body = with_shared_variables(body, given)
        if head:
            head = with_shared_variables(head, [*given, *body.variables()])
            computed = {term for call in head.calls for term in call.outputs if is_intermediate(term)}
            needed = ([term for term in call.arguments if term not in computed] for call in head.calls)
            body = made_safe(body, [*head.atoms, *needed], given)
            if head.calls:
                head = head._replace(calls=made_safe(Body(calls=head.calls), given=[*given, *body.variables()]).calls)
        elif body.calls or body.absent:
            body = made_safe(body, given=given)
        return Sentence(name, line, body, head)

    def _conjunction(self) -> Body:
        atoms: list[Triple] = []
        absent: list[Triple] = []
        calls: list[Call] = []
        tokens, terms = self.tokens, self._vocabulary.terms
        while True:
            negated = tokens[self.next].lower() == "not"
            self.next += negated
            wrapped = negated and tokens[self.next] == "(" and not is_operator(tokens[self.closing(self.next) + 1])
            self.next += wrapped
            if (self.compares or tokens[self.next] not in terms) and starts_comparison(self):
                calls += ComparisonReader(self, self._conjunction).comparison(negated=negated)
            elif isinstance(atom := self._atom(), Call):
                assert isinstance(atom.builtin, Builtin)
                calls.append(Call(negation(atom.builtin), atom.arguments) if negated else atom)
            else:
                (absent if negated else atoms).append(atom)
            if wrapped:
                self.expect(")", "), since `not` takes one atom")
            if len(atoms) + len(absent) + len(calls) > MAX_ATOMS:
                raise ValueError(f"a rule or an ask may have at most {MAX_ATOMS} atoms on each side of ->")
            if tokens[self.next] not in _AND:
                return Body(tuple(atoms), tuple(absent), tuple(calls))
            self.next += 1

    def _atom(self) -> Triple | Call:
        start = self.next
        name = self.take()
        if name not in self._vocabulary.terms and not IS_NAME(name):
            raise ValueError(f"expected a class, a property or a built-in, but found {described(name)}")
        if self.take() != "(":
            advice = "; a rule's name has no spaces, and one follows its colon" if ":" in self.tokens[start + 1] else ""
            raise ValueError(f"expected ( after {name[:80]}, but found {described(self.tokens[start + 1])}{advice}")
        if name not in self._vocabulary.terms and (builtin := self._builtin(name, start)):
            return self._call(builtin, start)
        subject = self.individual()
        paired = self.tokens[self.next] == ","
        self.blamed = start
        atom: Triple
        if paired:
            owner = self._vocabulary.a_property(name)
            self.next += 1
            atom = (owner.name, subject, self.individual() if owner.takes == "individual" else self.value(owner))
        else:
            atom = (self._vocabulary.a_class(name).name, subject, None)
        self.expect(")", ")" if paired else ", or )")
        return atom

    def _builtin(self, name: str, start: int) -> Builtin | None:
        builtin = BUILTINS.get(name) or BUILTINS.get(f"swrlb:{name}")
        if builtin is None and name.startswith("swrlb:"):
            self.blamed = start
            raise ValueError(f"there is no built-in {name[:80]}{nearest(name, BUILTINS)}")
        return builtin

    def _call(self, builtin: Builtin, start: int) -> Call:
        arguments = [self.term()]
        while self.tokens[self.next] == ",":
            self.next += 1
            arguments.append(self.term())
        self.expect(")", ", or )")
        self.blamed = start
        check_arguments(builtin, arguments)
        return Call(builtin, tuple(arguments))
