"""Finds the sentences that answer one assignment."""

from collections.abc import Sequence

import numpy as np

from veche_pipeline.extractive.first_pass import sentence_features
from veche_pipeline.extractive.index import Index
from veche_pipeline.models.small import Reranker
from veche_pipeline.roles.sources import Source, reading
from veche_schemas.v1.envelope_pb2 import Assignment, Finding
from veche_schemas.v1.result_pb2 import Claim, Evidence


async def find(assignment: Assignment, sources: Sequence[Source], reranker: Reranker | None) -> Finding:
    index = await reading(sources, lambda: Index(assignment.question, sources))
    if not index.in_sentence.any() or (index.in_passage @ index.weights).max() < 0.25:
        return Finding()
    scores = sentence_features(index)["coverage with the title"]
    rows = [row for row in np.argsort(-scores, kind="stable")[:5].tolist() if scores[row] > 0.7 * scores.max()]
    evidence = [Evidence(ref=index.places[row][0].ref, quote=index.text(row)) for row in rows]
    return Finding(claims=[Claim(text=found.quote, evidence=[found]) for found in evidence])
