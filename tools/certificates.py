"""A throwaway certificate authority, with one certificate for a loopback server and one for its client."""

from dataclasses import dataclass
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization


@dataclass(frozen=True)
class Certificates:
    """PEM files. `server` holds the server's key and its certificate."""

    ca: Path
    server: Path
    cert: Path
    key: Path


def issue(folder: Path) -> Certificates:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files = Certificates(*(folder / name for name in ("ca.crt", "server.pem", "client.crt", "client.key")))
    authority = trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("veche", common_name="veche")
    files.ca.write_bytes(authority.cert_pem.bytes())
    files.server.write_bytes(_pkcs8(server) + server.cert_chain_pems[0].bytes())
    files.cert.write_bytes(client.cert_chain_pems[0].bytes())
    files.key.write_bytes(_pkcs8(client))
    return files


def _pkcs8(leaf: trustme.LeafCert) -> bytes:
    """Java reads no other form of key."""
    return serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
