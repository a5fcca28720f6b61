"""The triples in memory, as the rules read them."""
