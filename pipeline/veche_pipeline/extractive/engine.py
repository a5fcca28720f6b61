"""The extractive engine."""

from collections.abc import Sequence

from veche_pipeline.extractive.search import find
from veche_pipeline.roles.engine import Draft
from veche_pipeline.roles.prose import recital
from veche_pipeline.roles.router import question_of
from veche_pipeline.roles.sources import sources_of
from veche_pipeline.roles.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text.questions import questions
from veche_schemas.v1.critique_pb2 import Objection
from veche_schemas.v1.envelope_pb2 import Assignment, Finding
from veche_schemas.v1.result_pb2 import Claim


class ExtractiveEngine:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def plan(self, step: Step) -> Sequence[Assignment]:
        return [Assignment(question=question) for question in questions(question_of(step.brief))]

    async def investigate(self, step: Step, assignment: Assignment) -> Finding:
        return await find(assignment, sources_of(step.brief, self._agent), step.services.models.reranker)

    async def object_to(self, step: Step, claims: Sequence[Claim]) -> Sequence[Objection]:
        """It has no judgement to add to the critic's code."""
        return ()

    async def compose(self, step: Step, claims: Sequence[Claim]) -> Draft:
        return Draft(recital(claims))
