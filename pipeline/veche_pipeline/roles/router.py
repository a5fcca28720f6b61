"""Picks the cheapest route that can answer a task, and writes that route's first message."""

import re
from collections.abc import Sequence

from veche_pipeline.core.roles import Role
from veche_pipeline.learning.niches import in_order
from veche_pipeline.roles.duties import agents_on_duty, with_duties
from veche_pipeline.steps.question import question_of
from veche_pipeline.teams.team import Team
from veche_pipeline.text import words
from veche_pipeline.text.questions import questions
from veche_schemas.v1.envelope_pb2 import Assignment, Brief, Envelope, PlanRequest
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, Memory
from veche_schemas.v1.task_pb2 import ROUTE_RULES, ROUTE_SINGLE, ROUTE_TEAM, Route, Task

_WORDS_OF_A_PLAIN_QUESTION = 14
_RELATES = re.compile(
    r"\w,? (?:that|which|who|whose|where|than|or|both|same)\b|\b(?:compare|differ|(?:does|did) \w+['’]s)", re.IGNORECASE
)


def choose_route(task: Task, memories: Sequence[Memory], team: Team) -> tuple[Route.ValueType, str]:
    """The route, and the reason in a sentence."""
    if not task.question.strip():
        return ROUTE_RULES, "The task has no question."
    if task.route:
        return task.route, "The task names its route."
    if team.config.route != "auto":
        return Route.Value(f"ROUTE_{team.config.route.upper()}"), "The team names its route."
    if any(agent.duty for agent in team.config.agents_of(Role.SPECIALIST)):
        return ROUTE_TEAM, "The team's specialists have duties."
    sources = len(task.documents) + sum(memory.kind != KIND_CONSTRAINT for memory in memories)
    if not sources:
        return ROUTE_SINGLE, "There is no document or memory to divide among specialists."
    if (parts := len(questions(task.question))) > 1:
        return ROUTE_TEAM, f"The question has {parts} parts."
    if sources > 1 and (_RELATES.search(task.question) or len(words(task.question)) > _WORDS_OF_A_PLAIN_QUESTION):
        return ROUTE_TEAM, f"The question relates several things, which may be spread over {sources} sources."
    return ROUTE_SINGLE, "The question asks one thing, which one pass can find."


def opening(brief: Brief, team: Team) -> list[Envelope]:
    """The first messages of the task's route. The rules route has none, unless the team has duties."""
    if brief.route == ROUTE_TEAM:
        return [Envelope(receiver=Role.PLANNER, intent="plan", plan_request=PlanRequest())]
    if brief.route == ROUTE_RULES and not agents_on_duty(team):
        return []
    free = [agent for agent in team.config.agents_of(Role.SPECIALIST) if not agent.duty]
    if brief.route == ROUTE_RULES or not free:
        return first_round(brief, [], team)
    return first_round(
        brief, [Assignment(question=question_of(brief), agent=in_order(free, brief.advice)[0].name)], team
    )


def first_round(brief: Brief, parts: Sequence[Assignment], team: Team) -> list[Envelope]:
    """The parts of the question, and the team's duties."""
    return assign(brief, [("investigate", part) for part in with_duties(parts, team)], round=0)


def assign(brief: Brief, work: Sequence[tuple[str, Assignment]], *, round: int) -> list[Envelope]:
    """One round's messages to the specialists, from each intent and assignment."""
    memory_ids = [memory.id for memory in brief.memories]
    return [
        Envelope(
            receiver=Role.SPECIALIST,
            intent=intent,
            round=round,
            part=part,
            parts=len(work),
            memory_ids=memory_ids,
            assignment=assignment,
        )
        for part, (intent, assignment) in enumerate(work, 1)
    ]
