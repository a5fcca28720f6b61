"""What a team's tools.py imports."""

from veche_pipeline.tools.definition import Observation, inspector, link, tool, value
from veche_schemas.v1.task_pb2 import Task

__all__ = ["Observation", "Task", "inspector", "link", "tool", "value"]
