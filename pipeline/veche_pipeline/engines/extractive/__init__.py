"""The engine that needs no language model: it answers with quoted sentences, or with nothing."""
