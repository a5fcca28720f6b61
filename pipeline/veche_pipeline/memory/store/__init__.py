"""Memories and their log in Postgres, from which every other part is built."""
