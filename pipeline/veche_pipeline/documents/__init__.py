"""Cuts files and text into passages."""
