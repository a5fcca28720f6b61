"""The question that a task asks."""

from veche_pipeline.text.questions import standalone
from veche_schemas.v1.envelope_pb2 import Brief


def question_of(brief: Brief) -> str:
    """The task's question, completed from the session's earlier turns where it leans on them."""
    question = ""
    for asked in [*(turn.question for turn in brief.turns), brief.task.question]:
        question = standalone(asked, question) if question else asked
    return question
