"""Which claims bear on the question. A true sentence about something else does not answer it."""

from collections.abc import Sequence

from veche_pipeline.roles.parts import Backed, Part
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_pipeline.text import is_english, terms
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT

_LEAST_COSINE = 0.2
_SENTENCES_APART = 4


async def off_topic(step: Step, parts: Sequence[Part]) -> list[Backed]:
    """The claims that share no term with the question or with a claim that does, and are far from it in meaning.

    The planner's wording does not count, since a model wrote it. Tools and selection have already judged their own,
    and the critic's model judges a conclusion, which may be in other words or in another language.
    """
    claims = [backed for part in parts for backed in part.claims]
    doubtful = [backed for backed in claims if not (backed.observed or backed.is_concluded or _was_selected(backed))]
    if not doubtful:
        return []
    question = question_of(step.brief)
    asked = set(terms(" ".join([question, *(part.question for part in parts if part.is_duty)]), unigrams=True))
    wording = {backed: _wording(backed) for backed in claims}
    linked = asked.union(*(found for backed, found in wording.items() if backed not in doubtful or found & asked))
    if not (unlinked := [backed for backed in doubtful if not wording[backed] & linked]):
        return []
    models, texts = step.services.models, [question, *(backed.claim.text for backed in unlinked)]
    multilingual = None if all(map(is_english, texts)) else await models.multilingual()
    vectors = await (multilingual or models.embedder).embed(texts)
    far = [backed for backed, vector in zip(unlinked, vectors[1:], strict=True) if vector @ vectors[0] < _LEAST_COSINE]
    return [backed for backed in far if not any(_completes(backed, other) for other in claims if other not in far)]


def _completes(backed: Backed, other: Backed) -> bool:
    """Whether code quoted it as a part of the other's passage, such as an exception or a next step."""
    return not backed.work.finding.by_model and any(
        source is other_source and abs(at - other_at) <= _SENTENCES_APART
        for source, at in backed.places
        for other_source, other_at in other.places
    )


def _was_selected(backed: Backed) -> bool:
    return any(source.memory and source.memory.kind != KIND_CONSTRAINT for source in backed.sources)


def _wording(backed: Backed) -> set[str]:
    headings = (heading for source, at in backed.places for heading in source.headings(at))
    said = " ".join([backed.claim.text, *headings, *(evidence.quote for evidence in backed.claim.evidence)])
    return set(terms(said, unigrams=True)).union(*(source.title_terms for source in backed.sources))
