"""The extractive engine."""

import re
from collections.abc import Sequence

from veche_pipeline.documents.passages import Passage
from veche_pipeline.engines.extractive.answering import Answer, answer
from veche_pipeline.engines.extractive.search import MOST_QUOTES
from veche_pipeline.evidence.in_place import in_place
from veche_pipeline.evidence.sources import Place, SourceText, reading
from veche_pipeline.steps.engine import Draft, Opinion, recital
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.sources import readable, sources_of
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import sentences, terms, words
from veche_pipeline.text.questions import is_question, questions
from veche_schemas.v1.envelope_pb2 import Assignment, Finding
from veche_schemas.v1.memory_pb2 import KIND_PREFERENCE, Memory
from veche_schemas.v1.result_pb2 import Claim, Evidence
from veche_schemas.v1.task_pb2 import ROUTE_TEAM, Task

_PREFERENCE = re.compile(r"(?:I|we)(?: always| would|'d)? (?:prefer|rather)\b", re.IGNORECASE)
_DOUBT = "The question spans several passages, and the short answer is an unsure pick from them. Check the quotes."


class ExtractiveEngine:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def plan(self, step: Step) -> Sequence[Assignment]:
        return [Assignment(question=question) for question in questions(question_of(step.brief))]

    async def investigate(self, step: Step, assignment: Assignment) -> Finding:
        recalled = await self._recall(step, assignment)
        sources = sources_of(step.brief, self._agent, recalled)
        found = await answer(assignment, sources, step.services.models, with_leads=step.brief.route == ROUTE_TEAM)
        if found.is_doubtful:
            step.add_caveat(_DOUBT)
        finding = await reading(sources, lambda: _as_finding(found))
        cited = {evidence.ref for claim in finding.claims for evidence in claim.evidence}
        finding.memories.extend(memory for memory in recalled.memories if memory.id in cited)
        return finding

    async def object_to(self, step: Step, claims: Sequence[Claim], short_answers: Sequence[str] = ()) -> Opinion:
        """It has no judgement to add to the critic's code."""
        return Opinion()

    async def compose(self, step: Step, claims: Sequence[Claim], objection: str = "") -> Draft:
        """It proposes only what the user plainly calls a preference, in the user's own words."""
        proposals = [
            Memory(
                kind=KIND_PREFERENCE,
                key="-".join(["prefers", *terms(sentence[stated.end() :])[:3]])[:100],
                text=sentence,
            )
            for sentence in sentences(step.brief.task.question)
            if (stated := _PREFERENCE.match(sentence)) and not is_question(sentence)
        ]
        return Draft(recital(claims), proposals=proposals)

    async def _recall(self, step: Step, assignment: Assignment) -> Finding:
        """When a memory names someone whom the question does not, what is remembered of them was never selected."""
        task, selected = step.brief.task, {memory.id for memory in step.brief.memories}
        best = assignment.known[0] if assignment.known else Claim()
        new_names = [lead for lead in assignment.leads if lead in best.text and lead not in assignment.question]
        if not new_names or selected.isdisjoint(evidence.ref for evidence in best.evidence):
            return Finding()

        async def select() -> bytes:
            answered = set(words(best.text))
            query = " ".join([*new_names, *(word for word in words(assignment.question) if word not in answered)])
            scope = Task(tenant=task.tenant, user=task.user, project=task.project, session=task.session, question=query)
            found = await step.services.memories.select(scope, team=step.team, revision=step.brief.context.revision)
            further = [memory for memory in readable(self._agent, found.memories) if memory.id not in selected]
            step.journal.read([memory.id for memory in further])
            return Finding(memories=further).SerializeToString()

        recalled = Finding.FromString(await step.journal.once(f"{self._agent.name}/recall", select))
        step.journal.read([memory.id for memory in recalled.memories])
        return recalled


def _as_finding(found: Answer) -> Finding:
    """At most MOST_QUOTES claims, each one sentence word for word."""
    index = found.index
    places = [index.places[row] for row in dict.fromkeys(found.rows)][:MOST_QUOTES]
    return Finding(
        claims=[Claim(text=source.sentences[at], evidence=[_cited(source, at)]) for source, at in places],
        short_answer=found.short,
        nearest=_nearest([index.places[row] for row in found.nearest]),
        leads=found.leads,
    )


def _cited(source: SourceText, position: int) -> Evidence:
    """The critic finds each quote for itself, and tells it from its twins by this location."""
    return Evidence(ref=source.ref, quote=source.sentences[position], location=source.setting(position))


def _nearest(places: Sequence[Place]) -> list[Evidence]:
    """Best first, but each straight after its lead-in, and those of one list or paragraph in its order."""
    groups: dict[Passage, list[Place]] = {}
    for source, position in places:
        passage = source.passages[position]
        groups.setdefault([*passage.leads, passage][0], []).append((source, position))
    return [
        Evidence(ref=source.ref, quote=source.sentences[position], location=source.location(position))
        for group in groups.values()
        for source, position in in_place(group)
    ]
