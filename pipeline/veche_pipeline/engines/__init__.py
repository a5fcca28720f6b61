"""The two ways in which a role produces content: by asking a language model, or by quoting."""
