"""Scores the candidates."""

from dataclasses import dataclass

import numpy as np

from veche_pipeline.memory.policy import MemoryPolicy
from veche_pipeline.memory.selection.candidates import Candidates, Mask, Numbers
from veche_pipeline.memory.selection.question import Question


@dataclass(frozen=True, slots=True)
class Ranking:
    candidates: Candidates
    scores: Numbers
    relevant: Mask


def rank(question: Question, candidates: Candidates, policy: MemoryPolicy, now: float) -> Ranking:
    similarity = candidates.vectors @ question.vector
    found = (candidates.matches > 0).sum(axis=1)
    idf = np.log(1 + (len(similarity) - found + 0.5) / (found + 0.5))
    lexical = idf @ candidates.matches
    covered = (candidates.matches > 0).sum(axis=0) / max(len(question.terms), 1)
    scores = (similarity + lexical / max(lexical.max(), 1e-9)) / 2
    return Ranking(candidates, scores, (similarity >= policy.min_similarity) | (covered > 1 / 3))
