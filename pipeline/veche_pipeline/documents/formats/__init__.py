"""Turns HTML, Word and PDF files into Markdown, which is all that the rest of Veche reads."""
