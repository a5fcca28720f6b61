"""Questions about a set of files by themselves, with no tenant and no task."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from veche_ontology.asks import AskAnswerer
from veche_ontology.engine.matching import Uncomputable
from veche_ontology.failures import uncomputable
from veche_ontology.language.limits import FILE_LIMITS
from veche_ontology.ontology import read_files
from veche_ontology.proofs.dependence import check_computable, check_rule
from veche_ontology.proofs.explanation import Explainer
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import Assessment, Conclusion


class OntologyFiles:
    """Here names keep OWL's own meaning, an inconsistency is no error, and the limits are wider than a task's."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        """Raises CannotStart."""
        self.ontology, self._loaded = read_files(files)
        if self._loaded and self.ontology.rule_names:
            self._loaded.check_imports()

    def assess(self, goal: Mapping[str, bytes] | None = None) -> Assessment:
        """Raises CannotStart for a goal that cannot be read, and Failure at a limit or a call without a result."""
        ontology = self.ontology
        assessment = Assessment(consistent=not ontology.clashes, outside_profile=ontology.outside_profile)
        Explainer(ontology.closure).prove(assessment.clash, ontology.clashes[:1])
        with self._explaining():
            for rule in ontology.closure.program.rules if assessment.consistent else ():
                if rule in ontology.closure.suspects:
                    check_rule(ontology.closure, rule, {})
        if goal is not None:
            if self._loaded is None:
                raise CannotStart("a goal can follow only from ontology files, and none was given")
            from veche_ontology.entailment import Entailment

            entailment = Entailment(ontology, self._loaded, goal)
            with self._explaining():
                assessment.unproven.extend(entailment.unproven() if assessment.consistent else ())
            assessment.entailed = not assessment.unproven
        return assessment

    def conclude(self, ask: str) -> Conclusion:
        """Raises Invalid, or Failure when the files are inconsistent or the ask cannot be worked out."""
        ontology, closure = self.ontology, self.ontology.closure
        (sentence,) = ontology.read_asks([ask])
        closure.meter.start(FILE_LIMITS, ontology.size)
        explainer = Explainer(closure)
        if ontology.clashes:
            clash = explainer.describe_clash(ontology.clashes[0])
            raise Failure(ERROR_CODE_INCONSISTENT, f"the files contradict themselves: {clash}")
        with self._explaining():
            check_computable(closure, closure.mark(), [sentence.whole()])
            return AskAnswerer(closure, explainer, ontology.witnesses, names_differ=False).conclude(ask, sentence)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Uncomputable as error:
            raise uncomputable(Explainer(self.ontology.closure), error) from None
