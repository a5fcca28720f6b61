"""Built-ins on text. Patterns run on RE2, which never backtracks, so their time is linear in the text."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin, urlsplit, urlunsplit

from veche_ontology.language.builtin.definition import (
    FIRST,
    MANY,
    REST,
    Builtin,
    Rows,
    allow_text,
    as_number,
    as_text,
    check,
    function,
    typed,
)
from veche_ontology.language.values import Term, plain, text

PATTERN_POSITIONS = {"swrlb:matches": 1, "swrlb:replace": 2, "swrlb:tokenize": 2}
_REFERENCE = re.compile(r"\$(\d)|\\([$\\])")


@lru_cache(maxsize=256)
def pattern(source: str, flags: str = "") -> Any:
    """Raises ValueError, with RE2's reason."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 1 << 20
    try:
        return re2.compile(f"(?{flags}){source}" if flags else source, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"{reason}; patterns use RE2's syntax, without look-around or back-references") from None


def _check(name: str, holds: Callable[..., object], *, most: int = 0) -> Builtin:
    return check(f"swrlb:{name}", lambda *terms: holds(*map(as_text, terms)), most=most)


def _function(name: str, compute: Callable[..., str], inputs: int, *, most: int = 0) -> Builtin:
    return function(f"swrlb:{name}", lambda *terms: text(compute(*map(as_text, terms))), inputs, most=most)


def _searching(builtin: Builtin, steps_per_character: int) -> Builtin:
    """At worst, each character visits each instruction of the pattern."""

    def effort(whole: Term, source: Term, *_: Term) -> int:
        size: int = pattern(as_text(source)).programsize
        return size + len(as_text(whole)) * (steps_per_character + size // 10) // 4

    return replace(builtin, effort=effort)


def _concatenate(*terms: Term) -> Term:
    parts = [plain(term) for term in terms]
    allow_text(sum(map(len, parts)))
    return text("".join(parts))


def _substring(whole: Term, start: Term, length: Term = None) -> Term:
    """Positions count from 1, as in XPath."""
    first = math.floor(float(as_number(start)) + 0.5) - 1
    end = None if length is None else max(0, first + math.floor(float(as_number(length)) + 0.5))
    return text(as_text(whole)[max(0, first) : end])


def _translate(whole: str, old: str, new: str) -> str:
    return whole.translate({ord(letter): new[n : n + 1] for n, letter in reversed(list(enumerate(old)))})


def _replace(whole: str, source: str, replacement: str, flags: str = "") -> str:
    length = len(whole)

    def expand(found: Any) -> str:
        nonlocal length
        groups = [found.group(), *found.groups(""), *[""] * 9]
        allow_text(length + replacement.count("$") * len(groups[0]))
        expanded = _REFERENCE.sub(lambda reference: reference[2] or groups[int(reference[1])], replacement)
        length += len(expanded) - len(groups[0])
        allow_text(length)
        return expanded

    return str(pattern(source, flags).sub(expand, whole))


def _tokenize(whole: Term, *separator: Term) -> Rows:
    return [(text(token),) for token in pattern(*map(as_text, separator)).split(as_text(whole)) if token]


def _resolve(relative: str, base: str) -> str:
    return base + relative if base.endswith("#") else urljoin(base, relative)


def _compose_uri(*terms: Term) -> Term:
    scheme, host, port, path, query, fragment = map(plain, terms)
    return text(urlunsplit((scheme, f"{host}:{port}" if port else host, path, query, fragment)))


def _split_uri(term: Term) -> Rows:
    uri = urlsplit(as_text(term))
    return [tuple(map(text, (uri.scheme, uri.hostname or "", str(uri.port or ""), uri.path, uri.query, uri.fragment)))]


_ON_TEXT = [
    _check("stringEqualIgnoreCase", lambda left, right: left.casefold() == right.casefold()),
    _check("contains", lambda whole, part: part in whole),
    _check("containsIgnoreCase", lambda whole, part: part.casefold() in whole.casefold()),
    _check("startsWith", str.startswith),
    _check("endsWith", str.endswith),
    _searching(_check("matches", lambda whole, *source: pattern(*source).search(whole), most=3), 1),
    _function("normalizeSpace", lambda whole: " ".join(whole.split()), 1),
    _function("upperCase", str.upper, 1),
    _function("lowerCase", str.lower, 1),
    _function("translate", _translate, 3),
    _function("substringBefore", lambda whole, part: whole[: max(0, whole.find(part))], 2),
    _function("substringAfter", lambda whole, part: whole.partition(part)[2] if part else whole, 2),
    _searching(_function("replace", _replace, 3, most=4), 80),
    _function("resolveURI", _resolve, 2),
    _searching(Builtin("swrlb:tokenize", _tokenize, 3, 4, REST, FIRST), 80),
]
BUILTINS = [
    *typed(("string",), *_ON_TEXT),
    *typed(("string", ""), function("swrlb:stringConcat", _concatenate, 1, most=MANY)),
    *typed(("decimal", "string"), function("swrlb:stringLength", lambda term: len(as_text(term)), 1)),
    *typed(("string", "string", "decimal"), function("swrlb:substring", _substring, 2, most=3)),
    function("swrlb:anyURI", _compose_uri, 6, inverse=_split_uri),
]
