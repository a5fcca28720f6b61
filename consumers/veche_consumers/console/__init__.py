"""The console: plain files that call the HTTP API from the browser."""

from pathlib import Path

FILES = Path(__file__).with_name("static")
