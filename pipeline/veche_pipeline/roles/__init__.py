"""The roles, as functions from a step to its outcome."""
