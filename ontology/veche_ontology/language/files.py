"""The files that the reasoner reads."""

from veche_schemas.errors import CannotStart

ONTOLOGY_SUFFIXES = (".ttl", ".owl", ".owx", ".rdf", ".nt")
RULE_SUFFIX = ".swrl"


def decoded(name: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise CannotStart(f"{name}:{line}: this is not UTF-8; save the file as UTF-8") from None
