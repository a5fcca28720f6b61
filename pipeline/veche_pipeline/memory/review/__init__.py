"""Approving, correcting and retracting memories, by people and by the auditor."""
