"""Finds secrets and personal details in text."""
