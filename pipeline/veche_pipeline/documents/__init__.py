"""Turns files and text into passages that know their place."""
