"""A fact may follow from memory in several ways. Which one a worker found first is a choice, and replays as one."""

from collections.abc import Mapping, Sequence

from veche_ontology import Ontology
from veche_pipeline.core.proofs import proofs_in
from veche_pipeline.roles.rules.deciding import subject_of
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, Fact, ProofStep

Triples = Mapping[str, Sequence[Fact]]


def follow_recorded_proofs(replayed: Result, recorded: Result, brief: Brief, team: Team, standing: Triples) -> None:
    """Where both reached a conclusion from different memories, takes the recorded proof if they bear it out."""
    worded = _sentences(replayed, brief, team)
    earlier = dict(proofs_in(recorded))
    for proven, proof in proofs_in(replayed):
        chosen = earlier.get(proven)
        if not chosen or _from_memory(chosen) == _from_memory(proof):
            continue
        if all(_states(team.ontology, standing, memory_id, fact) for memory_id, fact in _from_memory(chosen)):
            del proof[:]
            proof.extend(chosen)
    for own, followed in zip(worded, _sentences(replayed, brief, team), strict=True):
        replayed.answer = replayed.answer.replace(own, followed)


def _sentences(result: Result, brief: Brief, team: Team) -> list[str]:
    """They name the rules of their proofs."""
    wording, subject = team.ontology.wording, subject_of(brief, team)
    return [
        *(wording.conclusion(result.output_proofs[name], about=subject) for name in sorted(result.output_proofs)),
        *map(wording.conclusion, result.conclusions),
        *map(wording.violation, result.violations),
        *map(wording.escalation, result.escalations),
    ]


def _states(ontology: Ontology, standing: Triples, memory_id: str, fact: str) -> bool:
    if memory_id not in standing:
        return False
    try:
        verdict = ontology.knowledge().decide(standing[memory_id], [fact])
    except Failure:
        return False
    return verdict.conclusions[0].truth == TRUTH_TRUE


def _from_memory(proof: Sequence[ProofStep]) -> set[tuple[str, str]]:
    return {(step.memory_id, step.fact) for step in proof if step.memory_id}
