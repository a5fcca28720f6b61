"""Whether a trusted memory surely says what a pending one does.

An approval needs no person and lasts, so this is far stricter than the critic's check. Resemblance counts for nothing:
"the contract was cancelled" shares every word but one with "the contract was extended".
"""

import re
from collections.abc import Sequence

from veche_pipeline.memory.store.sameness import normal_form, observed_on_one_day
from veche_pipeline.models.small.pairs import ENTAILMENT, Nli
from veche_pipeline.text import is_english, sentences, words
from veche_pipeline.text.dates import relative_times
from veche_pipeline.text.denials import has_denial
from veche_schemas.v1.memory_pb2 import Memory

_SURE = 0.9
# The NLI model reads no further, and what follows could take the statement back.
_LONGEST_EVIDENCE = 1200
# Words that put a statement under a condition, in doubt, or in someone's mouth.
_QUALIFIER = re.compile(
    r"\b(?:if|unless|when|whether|either|or|except|only|until|provided|assum\w+|suppos\w+|would|might|may|could|should"
    r"|sa(?:ys?|id)|claim\w*|report\w*|alleg\w+|rumou?r\w*|believ\w+|think\w*|thought|hop\w+|doubt\w*|den(?:y|ie[sd])"
    r"|according|false|untrue|wrong|myth|draft|propos\w+|plan(?:s|ned)?|formerly|but|however)\b|[?\"“„«]",
    re.IGNORECASE,
)
# Words whose meaning comes from the sentences around them, or from who speaks.
_POINTER = frozenset(
    words("i me my we us our you your he him his she her it its they them their this these there then")
)
_AUXILIARIES = frozenset(words("is are was were has have had can must will"))
_LEAST_CLAUSE_WORDS = 2


async def corroborating(claim: Memory, evidence: Sequence[Memory], nli: Nli | None) -> list[Memory]:
    """The memories that between them surely say every sentence of the claim, or none."""
    statements = sentences(claim.text)
    usable = [each for each in evidence if not relative_times(claim.text) or observed_on_one_day(claim, each)]
    for source in usable:
        if _opens_with(source.text, statements) and _has_same_speaker(claim, source):
            return [source]
    if not nli or not is_english(claim.text) or _points(claim.text):
        return []
    found: dict[str, Memory] = {}
    for statement in statements:
        if not (witness := await _entailing(statement, usable, nli)):
            return []
        found[witness.id] = witness
    return list(found.values())


def _opens_with(text: str, statements: Sequence[str]) -> bool:
    """In any language: the same whole sentences, with nothing before them and nothing after that takes them back."""
    said = sentences(text)
    opening, rest = said[: len(statements)], " ".join(said[len(statements) :])
    is_repeated = [*map(normal_form, opening)] == [*map(normal_form, statements)]
    return is_repeated and not has_denial(rest) and not _QUALIFIER.search(rest)


def _has_same_speaker(claim: Memory, source: Memory) -> bool:
    """A turn of a conversation may say "I" in any language, and then means its author."""
    return not source.author or source.author == claim.author or (is_english(claim.text) and not _points(claim.text))


def _points(text: str) -> bool:
    return bool(_POINTER.intersection(words(text)))


async def _entailing(statement: str, evidence: Sequence[Memory], nli: Nli) -> Memory | None:
    """In English, a later sentence or one of two clauses will do, if the model that reads the whole text is sure."""
    wanted = normal_form(statement)
    for source in evidence:
        text = source.text
        if len(text) > _LONGEST_EVIDENCE or not is_english(text) or _QUALIFIER.search(text):
            continue
        said = sentences(text)
        # A heading or a lead-in, such as "In Norway:", narrows all that follows.
        if not all(sentence.endswith(".") for sentence in said[:-1]):
            continue
        is_said = any(wanted in _readings(normal_form(sentence)) for sentence in said)
        if is_said and (await nli.judge([(text, statement)]))[0, ENTAILMENT] >= _SURE:
            return source
    return None


def _readings(sentence: str) -> list[str]:
    """The sentence, and each half of one such as "the depot opens at six and closes at noon"."""
    left, *others = (half.split() for half in re.split(",? and ", sentence))
    if len(others) != 1 or has_denial(sentence) or not (form := _verb_form(others[0][0])):
        return [sentence]
    verbs = [at for at, word in enumerate(left) if at and _verb_form(word) == form]
    if len(verbs) != 1 or min(len(left) - verbs[0], len(others[0])) < _LEAST_CLAUSE_WORDS:
        return [sentence]
    return [sentence, " ".join(left), " ".join([*left[: verbs[0]], *others[0]])]


def _verb_form(word: str) -> str:
    """Empty unless the word could be a verb. Two verbs that share a subject have the same form."""
    if word in _AUXILIARIES:
        return "auxiliary"
    return next((ending for ending in ("ed", "s") if word.isalpha() and word.islower() and word.endswith(ending)), "")
