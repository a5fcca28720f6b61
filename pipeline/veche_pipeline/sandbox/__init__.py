"""Runs a task without storing or publishing anything. Replay and what-if are two uses of it."""
