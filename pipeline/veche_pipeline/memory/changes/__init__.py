"""Standing facts that an input keeps level with a table or a compacted topic."""
