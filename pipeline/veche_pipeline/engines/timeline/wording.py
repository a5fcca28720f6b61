"""What the words of two statements show, in any language, about whether both answer a question."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from veche_pipeline.engines.timeline.statements import DatedStatement
from veche_pipeline.memory.store.reasons import superseded_by
from veche_pipeline.memory.store.sameness import share_key
from veche_pipeline.text import terms, words
from veche_pipeline.text.changes import (
    can_hold_beside_others,
    denies_a_change,
    has_verb_that_changes,
    reservations,
    what_has_ended,
)
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.language import search_terms
from veche_pipeline.text.lexicon import STOP_WORDS, UNSPACED
from veche_pipeline.text.references import codes_in, name_different_things, references
from veche_pipeline.text.statements import names, numbers
from veche_pipeline.text.tenses import is_past_tense

_TOKEN = re.compile(rf"[{UNSPACED}]|[^{UNSPACED}]+")
_CHARACTER_PAIR = re.compile(f"[{UNSPACED}]{{2}}")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm][ey])\b")
_RELATIVE = re.compile(
    r"(?:['’]s|^My) (brother|sister|mother|father|mum|mom|dad|parents?|son|daughter|wife|husband|friend)\b(?! is)"
)
_SPEAKER = re.compile(r"\b(?:I|me|[Ww]e|us)\b")
_OPENS_WITH_A_PRONOUN = re.compile(r"(?:He|She|They|It|His|Her|Their)\b")
_JOINS_A_PHRASE = STOP_WORDS - {"a", "an", "the", "and", "of"}
_ASKS_FOR_SEVERAL = re.compile(r"\W*(?:which|what) (?:\w+ )?\w+[^su]s (?:do|does|has|have|did|are)\b", re.IGNORECASE)
_MOST_TOKENS = 60
_TOKENS_OF_A_VALUE = 5
_LEAST_CERTAINTY = 0.5


@dataclass(frozen=True)
class Pair:
    """A statement that is known to answer the question, and another that may."""

    question: str
    known: DatedStatement
    other: DatedStatement

    @cached_property
    def asked(self) -> frozenset[str]:
        return frozenset(search_terms(self.question))

    @cached_property
    def topic(self) -> frozenset[str]:
        """The question's terms by which the known statement was found."""
        return frozenset(term for term in self.asked & self.known.terms if not _CHARACTER_PAIR.fullmatch(term))

    @property
    def coverage(self) -> float:
        return len(self.topic & self.other.terms) / max(len(self.topic), 1)

    @property
    def is_linked(self) -> bool:
        """Whether the store itself holds them to be values of one thing."""
        ours, theirs = self.known.memory, self.other.memory
        is_replaced = ours.id == superseded_by(theirs.standing) or theirs.id == superseded_by(ours.standing)
        return bool(ours.id) and ours.id != theirs.id and (is_replaced or share_key(ours, theirs))

    @property
    def may_answer(self) -> bool:
        """False for a guess, and for a statement about someone else."""
        known, other = self.known, self.other
        if is_guess(other, beside=f"{self.question.rstrip('?？')} {known.text}"):
            return False
        if denies_a_change(other.text, known.text):
            return False
        speak_of_themselves = all(_FIRST_PERSON.search(each.text) for each in (known, other))
        if speak_of_themselves and known.memory.author != other.memory.author:
            return False
        if set(_RELATIVE.findall(other.text)) - set(_RELATIVE.findall(f"{self.question} {known.text}")):
            return False
        if _OPENS_WITH_A_PRONOUN.match(other.text) or (other.tells_of_change and _SPEAKER.search(other.text)):
            return True
        named = self.topic & _inner_names(self.question)
        return not other.terms.isdisjoint(named or self.asked | _inner_names(known.text))

    @cached_property
    def _differences(self) -> list[tuple[list[str], list[str]]]:
        ours, theirs = (_tokens(each.text) for each in (self.known, self.other))
        edits = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
        return [(ours[a:b], theirs[c:d]) for edit, a, b, c, d in edits if edit != "equal"]

    @property
    def has_same_frame(self) -> bool:
        """Whether the two are one sentence with another value in it."""
        if len(self._differences) != 1 or self.coverage < 1:
            return not self._differences
        ((ours, theirs),) = self._differences
        return (
            max(len(ours), len(theirs)) <= _TOKENS_OF_A_VALUE
            and len(_tokens(self.known.text)) - len(ours) >= 2
            and _JOINS_A_PHRASE.isdisjoint([*ours, *theirs])
            and is_past_tense(self.known.text) == is_past_tense(self.other.text)
            and bool(numbers(" ".join(ours))) == bool(numbers(" ".join(theirs)))
        )

    @property
    def calls_it_off(self) -> bool:
        """Whether the other says only that this very thing is off. It gives no new value for a model to find."""
        ended = set(terms(what_has_ended(self.other.text)))
        return bool(ended) and self.coverage == 1 and ended <= self.known.terms

    @property
    def has_value_of_same_kind(self) -> bool:
        """A new number where the known one has a number, or else a new name where it has a name."""
        ours, theirs = self.known.text, self.other.text
        if numbers(ours) - numbers(self.question):
            return bool(numbers(theirs) - numbers(ours))
        if _inner_names(ours) - self.asked:
            return bool(_inner_names(theirs) - self.known.terms - self.asked)
        return True

    @property
    def repeats_the_value(self) -> bool:
        """News often names what it replaces: "sold the Fiat"."""
        if amounts := numbers(self.known.text) - numbers(self.question):
            return not amounts.isdisjoint(numbers(self.other.text))
        return not self.other.terms.isdisjoint(self.known.terms - self.asked)

    @property
    def answers_by_words(self) -> bool:
        """The verdict where no model can judge. A verb of change may stand in for one of the question's."""
        if self.has_same_frame or self.calls_it_off:
            return True
        if not (self.topic & self.other.terms and self.has_value_of_same_kind):
            return False
        if self.coverage == 1 and (self.other.tells_of_change or self.known.is_event == self.other.is_event):
            return True
        has_subject = self.coverage >= 0.5
        return has_subject and has_verb_that_changes(self.other.text, self.known.text)

    @property
    def both_hold(self) -> bool:
        """Whether the other, which is earlier, still stands beside the known one."""
        later, earlier = self.known, self.other
        if self.is_linked:
            return False
        if name_different_things(later.references, earlier.references):
            return True
        is_undone = later.tells_of_change or has_denial(later.text) != has_denial(earlier.text)
        if is_undone and earlier.terms - self.asked <= later.terms:
            return False
        # "Opens at six on Mondays" and "opens at nine on Sundays" differ in their case as well as in their value.
        if not is_undone and len(self._differences) == 2 and all(map(all, self._differences)):
            changed = sum(len(ours) for ours, _ in self._differences)
            if 2 * changed < len(_tokens(later.text)) and self.coverage == 1 and not later.is_event:
                return True
        if numbers(later.text) - numbers(earlier.text) and numbers(earlier.text) - numbers(later.text):
            return False
        is_list = bool(_ASKS_FOR_SEVERAL.match(self.question)) and not is_undone
        return is_list or can_hold_beside_others(later.text, earlier.text)


def possible_pairs(question: str, known: DatedStatement, others: Iterable[DatedStatement]) -> list[Pair]:
    """Leaves out those about another numbered thing. Nothing about "boiler 231" is news of "pump 104"."""
    named, wanted = references(question), codes_in(question) & set().union(*known.references.values())

    def is_about_another_thing(other: DatedStatement) -> bool:
        has_other_codes = bool(wanted and other.references) and wanted.isdisjoint(codes_in(other.text))
        return has_other_codes or name_different_things(named, other.references)

    pairs = (Pair(question, known, other) for other in others)
    return [pair for pair in pairs if pair.is_linked or (not is_about_another_thing(pair.other) and pair.may_answer)]


def is_guess(statement: DatedStatement, *, beside: str) -> bool:
    """A reservation that the text `beside` it shares is part of the subject, as in "Who may sign?"."""
    memory = statement.memory
    is_uncertain = memory.HasField("certainty") and memory.certainty < _LEAST_CERTAINTY
    return is_uncertain or bool(reservations(statement.text) - reservations(beside))


def _inner_names(text: str) -> set[str]:
    """As terms. Any word has a capital at the start of a sentence."""
    return set(terms(" ".join(names(text.partition(" ")[2]))))


def _tokens(text: str) -> list[str]:
    return [token for word in words(text) for token in _TOKEN.findall(word)][:_MOST_TOKENS]
