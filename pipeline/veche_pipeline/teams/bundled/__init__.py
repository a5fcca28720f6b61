"""The teams that come with Veche."""
