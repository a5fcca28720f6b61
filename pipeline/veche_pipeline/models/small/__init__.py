"""The small models that run inside the process: an embedder, a reranker and a judge of entailment (NLI)."""

from veche_pipeline.models.small.embedders import Embedder
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, Nli, Reranker
from veche_pipeline.models.small_settings import SmallModelSettings

__all__ = ["CONTRADICTION", "ENTAILMENT", "NEUTRAL", "Embedder", "Nli", "Reranker", "SmallModelSettings", "SmallModels"]
