"""Turns a plan into a procedure by taking out its question's particulars, and back by putting in another's."""

import re
from collections.abc import Iterator, Sequence
from string import Formatter
from typing import NamedTuple

from veche_pipeline.memory.store.scopes import digest, folded
from veche_pipeline.text import words
from veche_pipeline.text.questions import questions
from veche_schemas.v1.envelope_pb2 import Assignment
from veche_schemas.v1.learning_pb2 import Procedure, ProcedurePart

_LONGEST_QUESTION = 2000
# Quotations, whatever holds a digit, and runs of capitalised words inside a sentence.
_PARTICULAR = re.compile(
    r"\"[^\"]+\"|“[^”]+”|\b(?=[\w-]*\d)[\w-]+|(?<=[\w,;:] )[A-ZÀ-ÞА-Я][\w-]+(?: [A-ZÀ-ÞА-Я][\w-]+)*"
)
_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_SLOT = re.compile(r"\{\d+\}")


class Form(NamedTuple):
    """Two questions with the same key differ only in their particulars."""

    key: bytes
    particulars: Sequence[str]
    # The words that stay.
    frame: frozenset[str] = frozenset()


def forms_of(question: str) -> Iterator[Form]:
    """The most general first: so many separate questions, and then these words around other names and numbers."""
    if len(question) > _LONGEST_QUESTION:
        return
    if len(asked := questions(question)) > 1:
        yield Form(digest("questions", str(len(asked))), asked)
    particulars = list(dict.fromkeys(_PARTICULAR.findall(question)))
    frame = _template(question, particulars)
    yield Form(digest("words", folded(frame)), particulars, frozenset(_words(frame)))


def generalise(question: str, plan: Sequence[Assignment]) -> Procedure | None:
    if any(len(part.question) > _LONGEST_QUESTION for part in plan):
        return None
    for form in forms_of(question):
        parts = [ProcedurePart(template=_template(part.question, form.particulars), agent=part.agent) for part in plan]
        adds_words = any(not form.frame.issuperset(_words(part.template)) for part in parts)
        # A plan fits any list of questions only if it hands on each of them, and says nothing of its own.
        slots = {slot for part in parts for slot in _SLOT.findall(part.template)}
        if form.frame or (not adds_words and len(slots) == len(form.particulars)):
            return Procedure(form=form.key, parts=parts, adds_words=adds_words)
    return None


def apply(procedure: Procedure, question: str) -> list[Assignment]:
    """The plan for a question of the procedure's form."""
    form = next(form for form in forms_of(question) if form.key == procedure.form)
    return [Assignment(question=part.template.format(*form.particulars), agent=part.agent) for part in procedure.parts]


def _template(text: str, particulars: Sequence[str]) -> str:
    """A format string, in which the text's own braces stay text. Of two that begin together, the longer wins."""
    slots: dict[int, tuple[int, int]] = {}
    for position, particular in sorted(enumerate(particulars), key=lambda each: len(each[1])):
        slots |= dict.fromkeys(_places(particular, text), (position, len(particular)))
    pieces, done = list[str](), 0
    for start, (position, length) in sorted(slots.items()):
        if start >= done:
            pieces += text[done:start].translate(_BRACES), f"{{{position}}}"
            done = start + length
    return "".join([*pieces, text[done:].translate(_BRACES)])


def _places(particular: str, text: str) -> Iterator[int]:
    """Where it stands as whole words. Compiling a pattern for each question would cost more than all the rest."""
    start = -1
    while (start := text.find(particular, start + 1)) >= 0:
        end = start + len(particular)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            yield start


def _words(template: str) -> list[str]:
    return words(" ".join(literal for literal, *_ in Formatter().parse(template)).casefold())
