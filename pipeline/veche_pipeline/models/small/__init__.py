"""The small models that run inside the process: an embedder, a reranker and a judge of entailment (NLI)."""
