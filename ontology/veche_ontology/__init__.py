"""The reasoner: OWL 2 RL and SWRL with stratified `not`, answered with proofs."""

from veche_ontology.decision import Verdict
from veche_ontology.knowledge import Knowledge
from veche_ontology.ontology import Ontology
from veche_ontology.probes import ProbeResult
from veche_ontology.proofs.wording import Wording

__all__ = ["Knowledge", "Ontology", "ProbeResult", "Verdict", "Wording"]
