"""The report of `veche dynamics`."""
