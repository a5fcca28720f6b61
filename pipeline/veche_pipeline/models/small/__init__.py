"""The small models that run inside the process: an embedder, a reranker, a reader and a judge of entailment (NLI)."""
