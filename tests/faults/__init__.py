"""The fault harness. See `python -m tests.faults --help`."""
