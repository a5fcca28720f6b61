"""The search index: a view of the log that holds vectors and filter fields, and no text."""
