"""From IRIs to the short names that the reasoner uses, and from any spelling of a name to that one."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

MAX_NAME = 2000

_PLAIN = re.compile(r"[\w.@\[\]-]{1,200}", re.ASCII).fullmatch
_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*://|urn:|mailto:").match
_FORBIDDEN = re.compile(r"^\?|^_:|[<>\x00-\x1f\x7f\u2028\u2029]").search


class Names:
    """A thing is called by its local name where that is unique, else by a prefixed name, else by `<its IRI>`."""

    def __init__(self, iris: Iterable[str], prefixes: Mapping[str, str], home: str) -> None:
        """A name that no file mentions belongs to the namespace `home`."""
        self._prefixes = prefixes
        self._home = home
        owners: defaultdict[str, list[str]] = defaultdict(list)
        for iri in iris:
            owners[local_name(iri)].append(iri)
        self._owners = dict(owners)
        self._shared = {local for local, iris in owners.items() if len(iris) > 1}

    def __contains__(self, local: str) -> bool:
        """Whether a file mentions something by this local name."""
        return local in self._owners

    def iris(self) -> dict[str, str]:
        """Of all that the files mention, by name."""
        return {self.of(iri): iri for iris in self._owners.values() for iri in iris}

    def of(self, iri: str) -> str:
        if iri.startswith("_:"):
            return iri
        local = local_name(iri)
        if local and self._owners.get(local, [self._home + local]) == [iri]:
            return local
        for prefix, namespace in self._prefixes.items():
            if local and namespace + local == iri:
                return f"{prefix}:{local}"
        return f"<{iri}>"

    def resolve(self, spelling: str) -> str:
        """Raises ValueError for a name that is empty, malformed or ambiguous."""
        if spelling.isascii() and spelling.isidentifier() and spelling not in self._shared and len(spelling) < MAX_NAME:
            return spelling
        if _PLAIN(spelling) and spelling not in self._shared:
            return spelling
        name = _cleaned(spelling)
        prefix, colon, local = name.partition(":")
        if colon and (_ABSOLUTE(name) or name in self._owners.get(local_name(name), ())):
            return self.of(name)
        if colon and prefix in self._prefixes:
            return self.of(self._prefixes[prefix] + local)
        if name in self._shared:
            raise ValueError(f"{name} is ambiguous: write {' or '.join(map(self.of, self._owners[name][:3]))}")
        return name


def local_name(iri: str) -> str:
    return iri[max(iri.rfind("#"), iri.rfind("/"), iri.rfind(":")) + 1 :]


def nearest(name: str, known: Iterable[str]) -> str:
    """A question to end a message with, or nothing when no name is near."""
    spellings = {local_name(other).casefold(): other for other in known}
    close = difflib.get_close_matches(local_name(name.rstrip(">"))[:200].casefold(), spellings, n=1, cutoff=0.5)
    return f"; did you mean {spellings[close[0]]}?" if close else ""


def _cleaned(spelling: str) -> str:
    name = unicodedata.normalize("NFC", spelling).strip()
    if name.startswith("<") and name.endswith(">"):
        name = name[1:-1].strip()
    if not name:
        raise ValueError("a name is required")
    if len(name) > MAX_NAME:
        raise ValueError(f"a name may have at most {MAX_NAME:,} characters")
    if _FORBIDDEN(name):
        raise ValueError(f"{name[:80]!r} is no name: a name cannot start with ? or _: or hold <, > or a line break")
    return name
