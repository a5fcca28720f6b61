"""A long handbook in four formats: what it costs to load, and whether each gives the same answers."""
