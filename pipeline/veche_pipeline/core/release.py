"""Which release of Veche this is."""

from functools import cache
from importlib.metadata import version


@cache
def this_release() -> str:
    return version("veche")
