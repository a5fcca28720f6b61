"""Reads a closure's two logs: the facts that were added, and the reasons that were withdrawn or replaced."""

from collections.abc import Collection, Sequence

from veche_ontology.language.rules import Reason, Triple

Mark = tuple[int, int]
"""The lengths of the two logs at some moment."""


def changes(
    additions: Sequence[Triple], replacements: Sequence[tuple[int, Triple, Reason]], mark: Mark, predicate: str
) -> tuple[Collection[Triple], Collection[Triple]]:
    """The facts added since the mark, and those that held at the mark and were withdrawn or credited anew."""
    added: dict[Triple, int] = {}
    for n in range(mark[0], len(additions)):
        if additions[n][0] == predicate:
            added.setdefault(additions[n], n)
    replaced = ((at, fact) for at, fact, _ in replacements[mark[1] :] if fact[0] == predicate)
    return added, {fact: None for at, fact in replaced if at <= added.get(fact, at)}
