"""Reads the variables, individuals and values of rules and asks."""

import re

from veche_ontology.language.datatypes import DATATYPES
from veche_ontology.language.facts import named_datatype
from veche_ontology.language.tokens import Cursor, described
from veche_ontology.language.values import INTERMEDIATE, NAME, NUMBER, Literal, Term, Variable, text
from veche_ontology.language.vocabulary import Property, Vocabulary

IS_NAME = re.compile(rf"{NAME}|<.*>").fullmatch
_IS_NUMBER = re.compile(NUMBER).fullmatch
_ESCAPE = re.compile(r"""\\(["\\nrt])""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


class TermReader(Cursor):
    """Its methods raise ValueError."""

    intermediates = 0

    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        super().__init__(source)
        self._vocabulary = vocabulary

    def intermediate(self) -> Variable:
        """A variable that nothing else in the sentence is called."""
        self.intermediates += 1
        return Variable(f"{INTERMEDIATE}{self.intermediates}")

    def individual(self) -> Term:
        """Here a number is a name too, as in `Order(7)`."""
        token = self.take()
        if token[:1] == "?" and len(token) > 1:
            return Variable(token)
        if not IS_NAME(token):
            raise ValueError(f"expected an individual or a variable, but found {described(token)}")
        return self._vocabulary.individuals.resolve(token)

    def value(self, owner: Property) -> Term:
        term = self.term()
        if type(term) is str and owner.takes == "value":
            raise ValueError(f'{owner.name} is a data property, so it takes a value: write "{term}" for text')
        if owner.datatypes and isinstance(term, Literal) and term.kind == "string":
            return owner.datatypes[0].read(term.value)
        return term

    def term(self) -> Term:
        token = self.tokens[self.next]
        if token[:1] == '"' and len(token) > 1:
            quoted, _, language = self.take()[1:].rpartition('"')
            lexical = _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), quoted)
            if self.tokens[self.next] != "^^":
                return Literal(language.lower(), text(lexical).value) if language else text(lexical)
            self.next += 1
            return named_datatype(self.take()).read(lexical)
        if token.lower() in ("true", "false"):
            return DATATYPES["boolean"].read(self.take())
        return DATATYPES["decimal"].read(self.take()) if _IS_NUMBER(token) else self.individual()
