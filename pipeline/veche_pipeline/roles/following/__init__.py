"""A task that follows an escalated one, and takes over its case."""
