"""The models that roles use."""
