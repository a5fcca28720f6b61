"""What a team adds to one pass: following leads to a second passage, and finding witnesses in a dispute."""

from collections.abc import Sequence

import numpy as np

from veche_pipeline.engines.extractive.chains import Chains
from veche_pipeline.engines.extractive.first_pass import first_scores
from veche_pipeline.engines.extractive.index import TermIndex
from veche_pipeline.engines.extractive.passages import IndexedPassage, phrase
from veche_pipeline.engines.extractive.search import is_long
from veche_pipeline.engines.extractive.weights import FITTED
from veche_pipeline.text import terms
from veche_pipeline.text.statements import names
from veche_schemas.v1.envelope_pb2 import Assignment
from veche_schemas.v1.result_pb2 import Claim

_MOST_LEADS = 12
_LEAST_SHARE_OF_THE_BEST = 0.08
_LEAST_SHARE_LACKED = 0.1
_MOST_SEARCHED = 30
_WITNESS_OVERLAP = 0.7


def has_second_hop(index: TermIndex, row: int, *, on_team: bool) -> bool:
    """Whether the answer may rest on a passage about something else, as well as on the passage of `row`.

    A name must link the two. A team can follow up, so for it the other may just hold the rest of the question.
    """
    if not (on_team or is_long(index)):
        return False
    home = index.passage_of[row]
    own = index.passages[home]
    others = np.array([other is not own and not (own.name and other.name == own.name) for other in index.passages])
    new = [name for name in map(phrase, names(index.text(row))) if name not in f"{phrase(index.question)}{own.name}"]
    if on_team:
        lacked = index.coverage(index.in_passage & ~index.in_passage[home])[others]
        may_recall_more = own.source.memory and new and not index.in_passage[home].all()
        if may_recall_more or (is_long(index) and (lacked > _LEAST_SHARE_LACKED).any()):
            return True
    closest = sorted(np.flatnonzero(others).tolist(), key=lambda number: -index.passage_coverage[number])
    own_text = _wording(index, own)

    def is_linked(other: IndexedPassage) -> bool:
        text = _wording(index, other)
        return bool(other.name and other.name in own_text) or any(name in text for name in [own.name, *new] if name)

    return bool(index.asked_for[others].any()) or any(is_linked(index.passages[n]) for n in closest[:_MOST_SEARCHED])


def leads_from(index: TermIndex, rows: Sequence[int]) -> list[str]:
    """The names to pursue, if another passage has more to say: it is named, or it holds what the best one lacks."""
    if not rows or len(index.passages) == 1:
        return []
    home = index.passage_of[rows[0]]
    found = " ".join(index.text(row) for row in rows[:2])
    leads = list(dict.fromkeys([*names(found), *names(index.question)]))[:_MOST_LEADS]
    held = index.in_sentence[rows[0]] | index.in_title[home]
    if missing := [index.terms[column] for column in np.flatnonzero(index.in_passage.any(axis=0) & ~held)]:
        return leads or missing[:_MOST_LEADS]
    # The best sentence has all that the sources have of the question. What it names may still be told of elsewhere.
    own = index.passages[home]
    new = [name for name in leads if name not in index.question and phrase(name) not in own.name]
    others = (passage for passage in index.passages if passage is not own)
    texts = (text for passage in others for text in (passage.title, *map(index.text, passage.rows)))
    return leads if new and any(name in text for text in texts for name in new) else []


def follow_up(index: TermIndex, assignment: Assignment) -> list[int]:
    """The best sentences of the likeliest pairs of passages. The best one of the first pass always stays."""
    best = [(evidence.quote, evidence.location) for claim in assignment.known[:1] for evidence in claim.evidence[-1:]]
    alike = [row for quote, _ in best for row in range(len(index.places)) if index.text(row) == quote]
    anchor = max(alike, key=lambda row: index.location(row) == best[0][1], default=None)
    if anchor is None or len(index.passages) == 1:
        return []
    chains = Chains(index, first_scores(index, FITTED), assignment.leads)
    scores = chains.scores(FITTED)
    ranked = index.ranked(scores, 5)
    kept = [row for row in ranked if scores[row] >= _LEAST_SHARE_OF_THE_BEST * scores[ranked[0]]]
    kept = [row for row in kept if chains.adds_to(anchor, row)]
    return kept if anchor in kept else [anchor, *kept]


def witnesses(index: TermIndex, disputed: Sequence[Claim]) -> list[int]:
    """Sentences that speak to what is disputed, whichever side they take. Those not yet heard come first."""
    topics = [{term for term in terms(claim.text, unigrams=True) if term.isalpha()} for claim in disputed]
    heard = {(evidence.ref, evidence.quote) for claim in disputed for evidence in claim.evidence}
    least = index.titled_coverage.max() / 2
    rows = [
        row
        for row, found in enumerate(index.sentence_terms)
        if any(topic and len(topic.intersection(found)) >= _WITNESS_OVERLAP * len(topic) for topic in topics)
        and index.titled_coverage[row] >= least
    ]
    return sorted(index.eligible(rows), key=lambda row: (index.places[row][0].ref, index.text(row)) in heard)


def _wording(index: TermIndex, passage: IndexedPassage) -> str:
    return phrase(" ".join(map(index.text, passage.rows)))
