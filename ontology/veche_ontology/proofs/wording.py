"""Verdicts as plain sentences, from the ontology's labels and the names of the team's rules."""

from collections.abc import Iterable, Sequence, Set
from functools import cache

from veche_ontology.language.rules import Body
from veche_ontology.language.syntax import Parser, RuleSyntaxError, Sentence
from veche_ontology.language.values import Variable, plain
from veche_ontology.language.vocabulary import Vocabulary
from veche_ontology.proofs.phrases import Phrases, in_words, listed
from veche_schemas.v1.rules_pb2 import (
    ORIGIN_HIDDEN,
    ORIGIN_MEMORY,
    ORIGIN_MODEL,
    ORIGIN_ONTOLOGY,
    ORIGIN_TASK,
    TRUTH_FALSE,
    TRUTH_TRUE,
    Answer,
    Conclusion,
    Gap,
    ProofStep,
    Violation,
)

_SHOWN_ANSWERS = 10
_SHOWN_REASONS = 3
_STATED = (ORIGIN_TASK, ORIGIN_MEMORY, ORIGIN_ONTOLOGY, ORIGIN_MODEL)


class Wording:
    """It says nothing that the messages given to it do not hold, so it shows no more than their reader may see."""

    def __init__(self, vocabulary: Vocabulary, named_rules: Set[str]) -> None:
        self._vocabulary = vocabulary
        self._named_rules = named_rules
        # Only the team's own asks are kept. A task's may hold words that an erasure must remove.
        self._read_probe = cache(lambda text: self._read(text, ["task"]))

    def conclusion(self, conclusion: Conclusion, *, about: str = "") -> str:
        """Such as "The priority of t1 is highest, by the rule top-priority." `about` is a probe's `?task`."""
        known = {"task": about} if about else {}
        ask = self._read_probe(conclusion.ask) if about else self._read(conclusion.ask)
        if conclusion.truth == TRUTH_TRUE and ask.head is None:
            return self._answers(ask.body, conclusion.answers, known)
        phrases = Phrases(self._vocabulary, ask.whole(), known)
        said = phrases.body(ask.body)
        if ask.head:
            said = f"whenever {said}, {phrases.body(ask.head)}" if said else phrases.body(ask.head)
        if conclusion.truth == TRUTH_TRUE:
            return f"It is true that {said}{self._by(conclusion.answers[0].proof)}."
        if conclusion.truth == TRUTH_FALSE:
            return f"It is false that {said}{self._against(conclusion, ask.body)}."
        ways = ", or if ".join(way for way in map(self.gap, conclusion.gaps) if way != said)
        return f"The rules do not show that {said}." + (f" They would if {ways}." if ways else "")

    def violation(self, found: Violation) -> str:
        return f"Violation by {found.subject}{self._by(found.proof, most=1)}: {_ended(found.reason)}"

    def escalation(self, found: Violation) -> str:
        return f"A person must decide on {found.subject}{self._by(found.proof, most=1)}: {_ended(found.reason)}"

    def gap(self, gap: Gap) -> str:
        """A clause such as "t2 is classed as urgent"."""
        return self._facts(gap.facts)

    def ground(self, step: ProofStep) -> str:
        """A clause for a fact or a calculation that a proof starts from."""
        return "a fact above the clearance" if step.origin == ORIGIN_HIDDEN else self._facts([step.fact])

    def individuals(self, ask: str) -> list[str]:
        """Those that the ask names."""
        terms = (term for _, *terms in self._read(ask).whole().patterns() for term in terms)
        return list(dict.fromkeys(term for term in terms if type(term) is str))

    def synonyms(self, ask: str) -> list[list[str]]:
        """For each class, property, individual and value in the ask, the ways in which prose may put it.

        Empty for an ask that computes or compares, since its words alone do not say what it asks.
        """
        found, body = [], self._read(ask).whole()
        for predicate, *terms in () if body.calls else body.patterns():
            if term := self._vocabulary.find(predicate):
                found.append([in_words(term.name), *filter(None, [term.label]), *term.synonyms])
            named = (term for term in terms if term is not None and type(term) is not Variable)
            found += [[plain(term), *([in_words(term)] if type(term) is str else [])] for term in named]
        return found

    def _answers(self, body: Body, answers: Sequence[Answer], known: dict[str, str]) -> str:
        shown = answers[:_SHOWN_ANSWERS]
        clauses = [Phrases(self._vocabulary, body, known | dict(answer.bindings)).body(body) for answer in shown]
        if unshown := len(answers) - len(shown):
            clauses.append(f"and there {'is 1 more answer' if unshown == 1 else f'are {unshown:,} more answers'}")
        said = "; ".join(clauses) + self._by(step for answer in reversed(shown) for step in answer.proof)
        # A name keeps its own case, so a sentence never starts with one.
        return f"T{said[1:]}." if said.startswith("the ") else f"It is true that {said}."

    def _against(self, conclusion: Conclusion, body: Body) -> str:
        shown = conclusion.answers[:_SHOWN_ANSWERS]
        names = [str(variable)[1:] for variable in body.variables()]
        cases = [" with ".join(filter(None, map(each.bindings.get, names))) for each in shown if each.bindings]
        if cases:
            unshown = len(conclusion.answers) - len(shown)
            return f": it fails for {listed(cases + [f'{unshown:,} more'] * bool(unshown))}"
        stated = [step.fact for step in conclusion.refutation if step.origin in _STATED]
        since = f", since {self._facts(stated)}" if 0 < len(stated) <= _SHOWN_REASONS else ""
        return since + self._by(conclusion.refutation)

    def _by(self, proof: Iterable[ProofStep], most: int = _SHOWN_REASONS) -> str:
        """The named rules nearest to the conclusion."""
        names = list(dict.fromkeys(reversed([step.rule for step in proof if step.rule in self._named_rules])))[:most]
        return f", by the rule{'s' * (len(names) > 1)} {listed(names)}" if names else ""

    def _facts(self, facts: Sequence[str]) -> str:
        try:
            body = self._read(" ^ ".join(facts)).body
        except RuleSyntaxError:  # Anonymous individuals and tests of a datatype have no form that an ask can take.
            return listed(list(facts))
        return Phrases(self._vocabulary, body, {}, as_facts=True).body(body)

    def _read(self, text: str, known: Iterable[str] = ()) -> Sentence:
        return Parser(text, self._vocabulary).ask([Variable(f"?{name}") for name in known])


def _ended(reason: str) -> str:
    return reason if reason.endswith((".", "!", "?")) else f"{reason}."
