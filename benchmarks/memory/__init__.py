"""Memory beside mem0, and the recall of selection."""
