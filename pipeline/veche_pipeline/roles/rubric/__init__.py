"""The critic's rubric: evidence, conflict, coverage and risk, and the rework that follows from them."""
