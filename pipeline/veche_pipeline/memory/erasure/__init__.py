"""Removing memories for good, and checking that they are gone."""
