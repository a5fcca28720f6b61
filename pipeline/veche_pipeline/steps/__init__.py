"""A step is one role working once on one task. This is what it is given and what it returns."""
