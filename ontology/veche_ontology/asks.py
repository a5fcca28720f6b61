"""Answers asks: true with proofs, false with a refutation or counter-examples, or unknown with what is missing."""

from functools import cached_property
from itertools import islice
from math import inf

from veche_ontology.engine.closure import Closure
from veche_ontology.language.limits import LimitReached
from veche_ontology.language.rules import THING, Binding, Body
from veche_ontology.language.syntax import Sentence
from veche_ontology.language.values import Term, is_intermediate, plain
from veche_ontology.probes import VALUE, ProbeResult
from veche_ontology.proofs.explanation import Explainer
from veche_ontology.proofs.gaps import Gaps
from veche_ontology.proofs.hypotheses import Hypotheses, Witnesses
from veche_ontology.proofs.usual_gaps import probe_gaps
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN, Answer, Conclusion

_COUNTER_EXAMPLES = 100


class AskAnswerer:
    """Asks put to a settled closure, which is left as it was."""

    def __init__(self, closure: Closure, explainer: Explainer, witnesses: Witnesses, *, names_differ: bool) -> None:
        self._closure = closure
        self._explainer = explainer
        self._witnesses = witnesses
        self._names_differ = names_differ

    @cached_property
    def _hypotheses(self) -> Hypotheses:
        return Hypotheses(self._closure, self._explainer, self._witnesses, names_differ=self._names_differ)

    def conclude(self, text: str, ask: Sentence) -> Conclusion:
        conclusion = Conclusion()
        conclusion.ask, conclusion.truth = text, TRUTH_TRUE
        if ask.head is None:
            self._query(ask.body, conclusion)
        else:
            self._claim(ask.body, ask.head, conclusion)
        return conclusion

    def probe(self, text: str, probe: Sentence) -> ProbeResult:
        """As `conclude`, but it withholds nothing and tells only `?value`. Its gaps leave hidden facts out."""
        conclusion, body = Conclusion(ask=text, truth=TRUTH_TRUE), probe.body
        matches = []
        with self._explainer.withholding_nothing():
            if probe.head is not None:
                self._claim(body, probe.head, conclusion)
                for answer in conclusion.answers:
                    answer.ClearField("bindings")
            elif matches := self._values(body):
                for bindings, match in matches:
                    self._explainer.prove_match(conclusion.answers.add(bindings=bindings).proof, body, match)
            elif VALUE in body.variables() or not self._settle_unmatched(body, conclusion):
                conclusion.truth = TRUTH_UNKNOWN
        if conclusion.truth == TRUTH_UNKNOWN and probe.head is None:
            for facts in probe_gaps(text, body, self._closure, self._explainer):
                conclusion.gaps.add(facts=facts)
        if not self._explainer.hides:
            return ProbeResult(conclusion)
        withheld = [told["value"] for told, match in matches if told and self._explainer.withholds(body, match)]
        return ProbeResult(conclusion, withheld=withheld)

    def _query(self, body: Body, conclusion: Conclusion) -> None:
        if matches := self._matches(body, self._closure.meter.answers):
            for bindings, match in matches:
                answer = conclusion.answers.add(bindings=bindings) if bindings else conclusion.answers.add()
                self._explainer.prove_match(answer.proof, body, match)
            return
        if not self._settle_unmatched(body, conclusion):
            conclusion.truth = TRUTH_UNKNOWN
            for facts in Gaps(self._closure, self._explainer).of(body):
                conclusion.gaps.add(facts=facts)

    def _settle_unmatched(self, body: Body, conclusion: Conclusion) -> bool:
        """Whether a body that no facts match is still true by the meaning of its words, or else false."""
        answer = Answer()
        if (
            len(body.atoms) == 1
            and not (body.absent or body.calls)
            and self._hypotheses.by_identity(body.atoms[0], answer.proof)
        ):
            conclusion.answers.append(answer)
        elif self._hypotheses.refute(body, {}, conclusion.refutation):
            conclusion.truth = TRUTH_FALSE
        else:
            return False
        return True

    def _claim(self, body: Body, head: Body, conclusion: Conclusion) -> None:
        answer = Answer()
        if self._hypotheses.establish(body, head, answer.proof):
            conclusion.answers.append(answer)
            return
        matches = self._closure.matcher.matches
        unsettled = (row for row in self._matches(body) if next(matches(head, row[1]), None) is None)
        refuted = (row for row in unsettled if self._hypotheses.refute(head, row[1], Answer().proof))
        for bindings, match in islice(refuted, _COUNTER_EXAMPLES):
            answer = Answer(bindings=bindings)
            self._explainer.prove_match(answer.proof, body, match)
            self._hypotheses.refute(head, match, answer.proof)
            conclusion.answers.append(answer)
        conclusion.truth = TRUTH_FALSE if conclusion.answers else TRUTH_UNKNOWN

    def _matches(self, body: Body, limit: float = inf) -> list[tuple[dict[str, str], Binding]]:
        """One for each distinct binding that the reader may see, in the order of their values."""
        explainer = self._explainer
        found: dict[frozenset[tuple[Term, Term]], Binding] = {}
        for match in self._closure.matcher.matches(body, {}):
            if not (explainer.hides and explainer.withholds(body, match)):
                found.setdefault(frozenset(match.items()), match)
            if len(found) > limit:
                raise LimitReached(f"an ask passed the limit of {limit:,} answers; make it more specific")
        rows = [({str(name)[1:]: plain(value) for name, value in match.items()}, match) for match in found.values()]
        for name in filter(is_intermediate, body.variables()) if body.calls else ():
            for bindings, _ in rows:
                del bindings[str(name)[1:]]
        if len(rows) > 1:
            names = [str(name)[1:] for name in body.variables() if not is_intermediate(name)]
            rows.sort(key=lambda row: [row[0][name] for name in names])
        return rows

    def _values(self, body: Body) -> list[tuple[dict[str, str], Binding]]:
        """The first match for each distinct `?value`, in their order. Without that variable, the first of all."""
        found: dict[Term, Binding] = {}
        for match in self._closure.matcher.matches(body, {}):
            if VALUE not in match:
                return [({}, match)]
            found.setdefault(match[VALUE], match)
            if len(found) > (limit := self._closure.meter.answers):
                raise LimitReached(f"an output field passed the limit of {limit:,} values")
        return [({"value": plain(value)}, found[value]) for value in sorted(found, key=plain)]


def without_things(body: Body) -> Body:
    """Drops owl:Thing where it says nothing. Raises ValueError where it would list every individual."""
    rest = body._replace(atoms=tuple(atom for atom in body.atoms if atom[0] != THING))
    if len(rest.variables()) < len(body.variables()):
        raise ValueError("owl:Thing cannot list every individual: name a class")
    return rest if any(rest) else body
