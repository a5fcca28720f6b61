"""Values, names, facts and rules, and the text in which people write them."""
