"""Why a task has no verdict, in a message that shows no hidden fact and says which memories it quotes."""

from collections.abc import Iterable

from veche_ontology.engine.matching import Uncomputable
from veche_ontology.language.rules import Given, Triple
from veche_ontology.proofs.explanation import Explainer
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT

_CLASHES_IN_A_MESSAGE = 3
_LONGEST_CALL = 400


def inconsistency(explainer: Explainer, opening: str, clashes: Iterable[Triple]) -> Failure:
    distinct: dict[frozenset[Triple], str] = {}
    memory_ids: set[str] = set()
    for clash in clashes:
        leaves = explainer.leaves([clash])
        memory_ids.update(given.memory_id for given in leaves.values())
        distinct.setdefault(frozenset(leaves), explainer.describe_clash(clash))
        if len(distinct) == _CLASHES_IN_A_MESSAGE:
            break
    return quoting(memory_ids, f"{opening}: {'; '.join(distinct.values())}")


def uncomputable(explainer: Explainer, error: Uncomputable) -> Failure:
    """Names the rule, the call with its values, the cause, and the facts that the values came from."""
    totals = explainer.totals(error.body, error.match)
    facts = [*error.facts, *totals]
    given = [reason for reason in explainer.support(facts, totals).values() if isinstance(reason, Given)]
    call = error.call if any(map(explainer.is_hidden, given)) else error.call.grounded(error.binding)
    message = f"{f'the rule `{error.rule}`' if error.rule else 'an ask'} cannot work out {call!s:.{_LONGEST_CALL}}"
    if given:
        message += f" from {explainer.describe_given(facts, totals)}"
    return quoting([each.memory_id for each in given], f"{message}: {error}")


def quoting(memory_ids: Iterable[str], message: str) -> Failure:
    failure = Failure(ERROR_CODE_INCONSISTENT, message)
    failure.memory_ids = sorted(set(filter(None, memory_ids)))
    return failure
