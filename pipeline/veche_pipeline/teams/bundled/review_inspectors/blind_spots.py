"""What the inspectors could not examine. Finding nothing there is no reason to approve it."""

import re

from veche_pipeline.teams.bundled.review_inspectors.sources import SourceFile
from veche_pipeline.teams.bundled.review_inspectors.syntax import Module

_PROSE_OR_DATA = re.compile(
    r"(?:\.(?:md|rst|txt|adoc|json|jsonl|csv|tsv|toml|ini|cfg|ya?ml|lock|png|jpe?g|gif|ico|pdf|gitignore|typed)"
    r"|(?:^|/)(?:README|LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG))$",
    re.IGNORECASE,
)
_HIDES_NAMES = re.compile(r"\s*from (?:os|subprocess|pickle|marshal|yaml|requests|httpx|urllib\.request) import \*")
# These change a call that the hunk may not show, or shows as unchanged.
_WEAKENS = re.compile(
    r"\s*(?:shell ?= ?True|(?:[\w.]+\.)?(?:verify|verify_ssl|ssl) ?= ?False"
    r"|[\w.]*(?i:url|endpoint|base)\w{0,40} = f?['\"]http://(?!localhost\b|127\.))"
)
_AUTHENTICATES = re.compile(r"\b(?:auth|cert) ?=[^=]|['\"](?:authorization|x-api-key)['\"]", re.IGNORECASE)


def blind_spot(source: SourceFile) -> str:
    """Why a person must read the file, worded to follow its path. Empty when nobody need."""
    if not source.is_python:
        is_unnamed_prose = not (source.from_diff or source.unread or "." in source.path)
        if is_unnamed_prose or _PROSE_OR_DATA.search(source.path):
            return "" if source.from_diff else source.unread
        return source.unread or ("is not Python, and was checked for secrets only" if source.added else "")
    if source.unread:
        return source.unread
    added = source.added
    for line in added:
        if _HIDES_NAMES.match(line.text):
            return f"has a star import at line {line.number}, which hides what it calls"
        if not source.is_whole and _WEAKENS.match(line.text):
            return f"may weaken a call at line {line.number}"
    for name, line in Module(source).functions_as_values():
        return f"uses {name} as a value at line {line.number}, so not all of its calls can be seen"
    lost = any(map(_AUTHENTICATES.search, source.removed)) and not any(_AUTHENTICATES.search(a.text) for a in added)
    return "loses credentials that a call may need" if lost and any(source.hunks) else ""
