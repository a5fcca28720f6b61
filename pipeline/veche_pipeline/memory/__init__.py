"""Governed memory."""
