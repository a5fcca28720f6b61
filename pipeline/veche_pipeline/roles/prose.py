"""Holds an answer's prose to the claims that passed."""

from collections.abc import Sequence

from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import CONNECTIVES, check_support
from veche_pipeline.models.small.pairs import Nli
from veche_pipeline.steps.engine import recital
from veche_pipeline.text import terms
from veche_schemas.v1.result_pb2 import Claim


async def faithful(draft: str, claims: Sequence[Claim], nli: Nli | None) -> str:
    """The draft, if it adds no word of substance and each sentence surely follows. Otherwise the recital."""
    plain = recital(claims)
    if draft == plain or not set(terms(draft)) - CONNECTIVES <= set(terms(plain)):
        return plain
    support = await check_support(draft, [SourceText("", "", claim.text) for claim in claims], nli)
    return support.wording(draft.strip()) if support.holds and support.sure else plain
