"""The commands that answer tasks and explain the answers."""
