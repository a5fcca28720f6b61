"""TLS for a client."""

import ssl
from pathlib import Path

from veche_schemas.errors import CannotStart


def tls_context(
    authorities: Path | None, certificate: Path | None, key: Path | None, *, settings: str
) -> ssl.SSLContext:
    """Without `authorities` it trusts the system's. Raises CannotStart, naming the `settings` that gave the files."""
    try:
        context = ssl.create_default_context(cafile=authorities)
        if certificate:
            context.load_cert_chain(certificate, key)
    except OSError as error:
        raise CannotStart(f"{settings} is not a usable PEM file: {error}") from error
    return context
