"""The index by which people find tasks and memories. Selecting memories for a task is another matter."""
