"""Why an ask holds or does not: proofs, refutations and missing facts."""

from veche_ontology.proofs.display import as_sentences, as_tree

__all__ = ["as_sentences", "as_tree"]
