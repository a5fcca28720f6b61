"""Gives a claim its evidence: the sentences as the critic found them, never as a specialist typed them."""

from collections.abc import Sequence

from veche_pipeline.engines.llm.builtin_tools import ask_rules
from veche_pipeline.evidence.sources import reading
from veche_pipeline.evidence.support import Place
from veche_pipeline.roles.parts import Backed, Work
from veche_schemas.v1.result_pb2 import BASIS_PROVED, BASIS_QUOTED, Claim, Evidence

_MENTIONED_CHARACTERS = 200


async def back(claim: Claim, places: Sequence[Place], work: Work) -> Backed:
    sources = [source for source, _ in places]
    claim.evidence.extend(await reading(set(sources), lambda: [*map(_evidence, places)]))
    return Backed(claim, sources, work, places=places)


async def quoted(places: Sequence[Place], work: Work) -> Backed:
    """A claim in its sources' own words. It is proved when they are the words of the rules' proofs."""
    proofs = {document.id for document in work.finding.sources if document.title == ask_rules.name}
    basis = BASIS_PROVED if all(source.ref in proofs for source, _ in places) else BASIS_QUOTED
    return await back(Claim(text=" ".join(source.sentences[at] for source, at in places), basis=basis), places, work)


def mention(claim: Claim) -> str:
    """The claim's opening words, for an objection."""
    return f'"{claim.text[:_MENTIONED_CHARACTERS]}{"..." * (len(claim.text) > _MENTIONED_CHARACTERS)}"'


def _evidence(place: Place) -> Evidence:
    source, at = place
    return Evidence(ref=source.ref, quote=source.sentences[at], location=source.location(at))
