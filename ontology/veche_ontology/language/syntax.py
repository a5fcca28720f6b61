"""Reads rules and asks in Protégé's SWRL text, with names, `#` comments and `not`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from veche_ontology.language.builtin.catalogue import BUILTINS, check_arguments
from veche_ontology.language.builtin.definition import Builtin, negation
from veche_ontology.language.datatypes import DATATYPES
from veche_ontology.language.facts import named_datatype
from veche_ontology.language.limits import MAX_ATOMS
from veche_ontology.language.names import nearest
from veche_ontology.language.rules import Body, Call, Triple, made_safe
from veche_ontology.language.values import NAME, NUMBER, QUOTES, Literal, Term, Variable, text
from veche_ontology.language.vocabulary import Property, Vocabulary

_TOKEN = re.compile(rf"""[(),]|->|\^\^?|\??{NAME}|"(?:[^"\\\n]|\\.)*"(?:@[\w-]+)?|<[^<>\n]*>|\#.*|\S""")
_IS_NAME = re.compile(rf"{NAME}|<.*>").fullmatch
_IS_NUMBER = re.compile(NUMBER).fullmatch
_ESCAPE = re.compile(r"""\\(["\\nrt])""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_AND, _THEN = ("^", ",", "∧"), ("->", "→")


class Misread(Exception):
    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message)
        self.line, self.column = line, column


class Sentence(NamedTuple):
    name: str
    line: int
    body: Body
    head: Body | None
    """What follows `->`, if anything does."""


class Parser:
    """Its methods raise Misread."""

    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        self._source = source
        self._vocabulary = vocabulary
        tokens = _TOKEN.findall(source)
        self._tokens: list[str] = [token for token in tokens if token[0] != "#"] if "#" in source else tokens
        self._tokens.append("")
        self._next = 0
        self._blamed = 0

    def ask(self) -> Sentence:
        try:
            sentence = self._sentence("", 1)
            self._expect("", "^ between two atoms")
        except ValueError as error:
            raise Misread(str(error), *self._positions()[self._blamed]) from None
        return sentence

    def rules(self) -> Iterator[Sentence]:
        positions = self._positions()
        try:
            while token := self._tokens[self._next]:
                line = positions[self._next][0]
                if self._next and line == positions[self._next - 1][0]:
                    self._expect("", "^ between two atoms, or a new line before the next rule")
                name = self._take().removesuffix(":") if token.endswith(":") else ""
                start = self._next
                sentence = self._sentence(name, line)
                if sentence.head is None:
                    self._expect("->", "^ and another atom, or -> and a conclusion")
                elif sentence.head.absent or sentence.head.calls:
                    self._blamed = start
                    raise ValueError("a rule can conclude only classes and properties, without `not` or built-ins")
                yield sentence
        except ValueError as error:
            raise Misread(str(error), *positions[self._blamed]) from None

    def _sentence(self, name: str, line: int) -> Sentence:
        start = self._next
        body = Body() if self._tokens[start] in _THEN else self._conjunction()
        head = None
        if self._tokens[self._next] in _THEN:
            self._take()
            head = self._conjunction()
        self._blamed = start
        if head:
            body = made_safe(body, [*head.atoms, *(call.arguments for call in head.calls)])
            head = head._replace(calls=made_safe(body.joined(head)).calls[len(body.calls) :]) if head.calls else head
        elif body.calls or body.absent:
            body = made_safe(body)
        return Sentence(name, line, body, head)

    def _conjunction(self) -> Body:
        atoms: list[Triple] = []
        absent: list[Triple] = []
        calls: list[Call] = []
        for _ in range(MAX_ATOMS):
            negated = self._tokens[self._next].lower() == "not"
            self._next += negated
            wrapped = negated and self._tokens[self._next] == "("
            self._next += wrapped
            atom = self._atom()
            if wrapped:
                self._expect(")", "), since `not` takes one atom")
            if isinstance(atom, Call):
                calls.append(Call(negation(atom.builtin), atom.arguments) if negated else atom)
            else:
                (absent if negated else atoms).append(atom)
            if self._tokens[self._next] not in _AND:
                return Body(tuple(atoms), tuple(absent), tuple(calls))
            self._next += 1
        raise ValueError(f"a rule or an ask may have at most {MAX_ATOMS} atoms on each side of ->")

    def _atom(self) -> Triple | Call:
        start = self._next
        name = self._take()
        if name not in self._vocabulary.terms and not _IS_NAME(name):
            raise ValueError(f"expected a class, a property or a built-in, but found {_described(name)}")
        if self._take() != "(":
            advice = (
                "; a rule's name has no spaces, and one follows its colon" if ":" in self._tokens[start + 1] else ""
            )
            raise ValueError(f"expected ( after {name[:80]}, but found {_described(self._tokens[start + 1])}{advice}")
        if name not in self._vocabulary.terms and (builtin := self._builtin(name, start)):
            return self._call(builtin, start)
        subject = self._individual()
        paired = self._tokens[self._next] == ","
        self._blamed = start
        atom: Triple
        if paired:
            owner = self._vocabulary.a_property(name)
            self._next += 1
            atom = (owner.name, subject, self._individual() if owner.takes == "individual" else self._value(owner))
        else:
            atom = (self._vocabulary.a_class(name).name, subject, None)
        self._expect(")", ")" if paired else ", or )")
        return atom

    def _builtin(self, name: str, start: int) -> Builtin | None:
        builtin = BUILTINS.get(name) or BUILTINS.get(f"swrlb:{name}")
        if builtin is None and name.startswith("swrlb:"):
            self._blamed = start
            raise ValueError(f"there is no built-in {name[:80]}{nearest(name, BUILTINS)}")
        return builtin

    def _call(self, builtin: Builtin, start: int) -> Call:
        arguments = [self._term()]
        while self._tokens[self._next] == ",":
            self._next += 1
            arguments.append(self._term())
        self._expect(")", ", or )")
        self._blamed = start
        check_arguments(builtin, arguments)
        return Call(builtin, tuple(arguments))

    def _individual(self) -> Term:
        """Here a number is a name too, as in `Order(7)`."""
        token = self._take()
        if token[:1] == "?" and len(token) > 1:
            return Variable(token)
        if not _IS_NAME(token):
            raise ValueError(f"expected an individual or a variable, but found {_described(token)}")
        return self._vocabulary.individuals.resolve(token)

    def _value(self, owner: Property) -> Term:
        term = self._term()
        if type(term) is str and owner.takes == "value":
            raise ValueError(f'{owner.name} is a data property, so it takes a value: write "{term}" for text')
        if owner.datatypes and isinstance(term, Literal) and term.kind == "string":
            return owner.datatypes[0].read(term.value)
        return term

    def _term(self) -> Term:
        token = self._tokens[self._next]
        if token[:1] == '"' and len(token) > 1:
            quoted, _, language = self._take()[1:].rpartition('"')
            lexical = _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), quoted)
            if self._tokens[self._next] != "^^":
                return Literal(language.lower(), text(lexical).value) if language else text(lexical)
            self._next += 1
            return named_datatype(self._take()).read(lexical)
        if token.lower() in ("true", "false"):
            return DATATYPES["boolean"].read(self._take())
        return DATATYPES["decimal"].read(self._take()) if _IS_NUMBER(token) else self._individual()

    def _take(self) -> str:
        self._blamed = self._next
        token = self._tokens[self._next]
        self._next += token != ""
        return token

    def _expect(self, token: str, described: str) -> None:
        if (found := self._take()) != token:
            raise ValueError(f"expected {described}, but found {_described(found)}")

    def _positions(self) -> list[tuple[int, int]]:
        """The line and column of each token, and of the end of the last."""
        positions, end = [], (1, 1)
        for number, line in enumerate(self._source.split("\n"), 1):
            for found in _TOKEN.finditer(line):
                if found[0][0] != "#":
                    positions.append((number, found.start() + 1))
                    end = (number, found.end() + 1)
        return [*positions, end]


def _described(token: str) -> str:
    if token and token in QUOTES:
        shape = "single" if token == "'" else "curly"
        return f'the {shape} quote {token}: write text between straight double quotes, "like this"'
    return {"": "the end", '"': "a quote that is never closed"}.get(token, f"`{token[:80]}`")
