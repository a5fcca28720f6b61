"""Reads Python files and diffs for the review team. The code under review is parsed and never run."""
