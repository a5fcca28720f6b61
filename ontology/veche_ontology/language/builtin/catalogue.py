"""Every built-in by name, and the checks that a call can be given before it runs."""

from collections.abc import Sequence

from veche_ontology.language.builtin import arithmetic, comparison, dates, strings
from veche_ontology.language.builtin.definition import MANY, Builtin
from veche_ontology.language.values import Literal, Term

BUILTINS = {builtin.name: builtin for part in (comparison, arithmetic, strings, dates) for builtin in part.BUILTINS}


def check_arguments(builtin: Builtin, arguments: Sequence[Term]) -> None:
    """Raises ValueError for a call that could never hold."""
    if not builtin.fewest <= len(arguments) <= builtin.most:
        more = "" if builtin.most == builtin.fewest else " or more" if builtin.most > MANY else f" or {builtin.most}"
        raise ValueError(f"{builtin.name} takes {builtin.fewest}{more} arguments, not {len(arguments)}")
    if position := strings.PATTERN_POSITIONS.get(builtin.name):
        source_and_flags = (arguments[position], *arguments[builtin.fewest :])
        strings.pattern(*(str(term.value) if isinstance(term, Literal) else "" for term in source_and_flags))
