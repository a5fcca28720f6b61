"""Gathers what a model's conclusion may draw on in one task."""

from collections.abc import Sequence

from veche_pipeline.engines.llm.views import FACTS_SHOWN, show_fact
from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.sources import Place
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_schemas.v1.result_pb2 import Claim

_NEIGHBOURS = 8
_OPENING_CHARACTERS = 2000
_QUESTION_CHARACTERS = 10_000


def givens_of(step: Step, places: Sequence[Place], *, passed: Sequence[Claim] = ()) -> Givens:
    """`passed` are claims that the conclusion builds on. Their quotes and their results are given too."""
    brief = step.brief
    sources = list(dict.fromkeys(source for source, _ in places))
    evidence = [each for claim in passed for each in claim.evidence]
    quotes = [*(source.sentences[at] for source, at in places), *(each.quote for each in evidence)]
    facts = [show_fact(fact) for fact in brief.task.facts[:FACTS_SHOWN]]
    proven = [value for each in brief.conclusions for answer in each.answers[:20] for value in answer.bindings.values()]
    moments = [brief.sent_at, *(source.memory.observed_at for source in sources if source.memory)]
    return Givens(
        question=_ends(question_of(brief)),
        quotes=list(dict.fromkeys(quotes)),
        notes=[
            *([_ends(brief.task.question)] if brief.turns else []),
            *(turn.question[-_OPENING_CHARACTERS:] for turn in brief.turns),
            *(str(fact["value"]) for fact in facts if "value" in fact),
            *proven,
            *map(str, step.ruled_output.values()),
            *(source.title for source in sources),
            *(heading for source, at in places for heading in source.headings(at)),
            *(each.location for each in evidence),
            *(f"{claim.text} {claim.working.rpartition('=')[2]}" for claim in passed),
        ],
        days=[moment.ToDatetime().date() for moment in moments],
        surroundings=[
            *(source.text[:_OPENING_CHARACTERS] for source in sources),
            *(" ".join(source.sentences[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]) for source, at in places),
            *(f"{fact['subject']} {fact.get('object', '')}" for fact in facts),
            brief.task.user,
        ],
        decided=[
            (name, value, [choice for choice in step.team.config.output[name].choices if choice != value])
            for name, value in step.ruled_output.items()
            if isinstance(value, str)
        ],
    )


def _ends(question: str) -> str:
    """Its numbers are read for every claim, on the event loop."""
    half = _QUESTION_CHARACTERS // 2
    return question if len(question) <= _QUESTION_CHARACTERS else f"{question[:half]} | {question[-half:]}"
