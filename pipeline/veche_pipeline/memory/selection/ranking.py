"""Scores the candidates, and tells the relevant from the rest."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veche_pipeline.memory.selection import traits
from veche_pipeline.memory.selection.candidates import Candidates, Mask, Numbers, Permission
from veche_pipeline.memory.selection.features import NAMES, Features
from veche_pipeline.memory.selection.in_time import Series, admit_what_held_then, lift_in_time
from veche_pipeline.memory.selection.question import Question
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.records import expiry
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.v1.memory_pb2 import (
    REASON_IRRELEVANT,
    REASON_LINKED,
    REASON_NEIGHBOUR,
    REASON_RELEVANT,
    Kind,
    Memory,
    Reason,
)

# Written by `python -m benchmarks.memory.recall FILE --fit`.
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_WEIGHTS = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
_BLEND = np.array([_WEIGHTS[name] for name in NAMES])
_CONFIDENCE_WEIGHT = 0.5

# The reasons with which a memory may enter a context.
ENTERING = (REASON_RELEVANT, REASON_NEIGHBOUR, REASON_LINKED)
NEAR = 10


@dataclass(slots=True)
class Scored:
    memory: Memory
    # In log odds.
    score: float
    reason: Reason.ValueType


def rank(
    question: Question, candidates: Candidates, permission: Permission, policy: MemoryPolicy, limit: int
) -> list[Scored]:
    """The relevant candidates that could enter, then the nearest that could not. Each part is best first."""
    admit_what_held_then(question, candidates, permission)
    features = Features(question, candidates)
    scores = _BLEND @ features.matrix() + _freshness(candidates, policy, permission.now)
    direct = _bears_on(question, candidates, features.similarity, policy) | (features.multilingual > 0)
    entering = np.sort(scores[direct & candidates.allowed])[::-1][: max(limit // 2, 1)]
    direct[lift_in_time(Series(question, candidates, permission.now), scores, entering.min(initial=scores.max()))] = (
        True
    )
    relevant = direct | features.beside(direct & candidates.allowed)
    # Of two that score the same, the later comes first.
    order = np.lexsort((-candidates.traits[traits.OBSERVED], -scores))
    eligible = (candidates.allowed & relevant)[order]
    chosen = [*order[eligible][: limit + NEAR].tolist(), *order[~eligible][:NEAR].tolist()]
    columns = (scores, direct, relevant, candidates.allowed)
    ranked = []
    for at, score, is_direct, is_relevant, allowed in zip(
        chosen, *(column[chosen].tolist() for column in columns), strict=True
    ):
        memory = candidates.memories[at]
        reason = REASON_RELEVANT if is_direct else REASON_NEIGHBOUR if is_relevant else REASON_IRRELEVANT
        objection = None if allowed else permission.objection(memory, expiry(memory))
        ranked.append(Scored(memory, score, objection or reason))
    return ranked


def _bears_on(question: Question, candidates: Candidates, similarity: Numbers, policy: MemoryPolicy) -> Mask:
    shared: Numbers = (candidates.matches > 0).sum(axis=0) / max(len(question.terms), 1)
    if question.understood:
        return (similarity >= policy.min_similarity) | (shared > 1 / 3)
    return (shared > 0) & (shared >= 0.4 * float(shared[candidates.allowed].max(initial=0)))


def _freshness(candidates: Candidates, policy: MemoryPolicy, now: float) -> Numbers:
    """The logarithm of the confidence that is left."""
    half_lives = confidence.half_lives(policy)
    by_kind = np.array([half_lives.get(kind, np.inf) for kind in Kind.values()])
    columns = candidates.traits
    days = np.maximum(now - columns[traits.CONFIRMED], 0) // confidence.DAY_SECONDS
    halvings = days * confidence.DAY_SECONDS / by_kind[columns[traits.KIND].astype(int)]
    left: Numbers = np.log(np.maximum(columns[traits.CONFIDENCE], 0.01)) - np.log(2) * halvings
    return _CONFIDENCE_WEIGHT * left
