"""Holds an answer's prose to the claims that passed."""

from collections.abc import Sequence

from veche_pipeline.models.small import Nli
from veche_pipeline.roles.rubric.support import CONNECTIVES, check_support
from veche_pipeline.roles.sources import Source
from veche_pipeline.text import terms
from veche_schemas.v1.result_pb2 import Claim

_SENTENCE_ENDS = (".", "!", "?", '"', "”", "。", "！", "？")


def recital(claims: Sequence[Claim]) -> str:
    """The claims themselves, as one paragraph. One that is no full sentence ends its line."""
    return "".join(claim.text + (" " if claim.text.endswith(_SENTENCE_ENDS) else "\n") for claim in claims).strip()


async def faithful(draft: str, claims: Sequence[Claim], nli: Nli | None) -> str:
    """The draft, if it adds no word of substance and each sentence surely follows. Otherwise the recital."""
    plain = recital(claims)
    if draft == plain or not set(terms(draft)) - CONNECTIVES <= set(terms(plain)):
        return plain
    support = await check_support(draft, [Source("", "", claim.text) for claim in claims], nli)
    return support.wording(draft.strip()) if support.holds and support.sure else plain
