"""The four gates. Each is a share, and is 1 when there is nothing to count."""

from typing import Literal

from veche_pipeline.teams.config import Gates
from veche_schemas.v1.result_pb2 import Gate

GateName = Literal["context_precision", "evidence_coverage", "conflict_resolution", "writeback_quality"]

# What each counts, worded to follow a percentage.
MEASURES: dict[str, str] = {
    "context_precision": "of the evidence gathered bears on the question",
    "evidence_coverage": "of the question's parts have a supported answer",
    "conflict_resolution": "of the conflicts are settled",
    "writeback_quality": "of the proposed memories are supported by the task",
}


def gate(name: GateName, thresholds: Gates, *, good: int, of: int) -> Gate:
    score = good / of if of else 1.0
    threshold: float = getattr(thresholds, name)
    return Gate(name=name, passed=score >= threshold, score=score, threshold=threshold)


def shortfall(failed: Gate) -> str:
    return f"{failed.score:.0%} {MEASURES[failed.name]}, and the team requires {failed.threshold:.0%}."
