"""Reads OWL ontologies and compiles their axioms to rules."""
