"""What the rules concluded of a task, with the facts that each conclusion starts from, all in words."""

from collections.abc import Iterable, Iterator
from itertools import islice

from veche_ontology.probes import individual_called
from veche_pipeline.roles.rules.deciding import subject_of
from veche_pipeline.roles.rules.verdict_words import field_in_words
from veche_pipeline.teams.team import Team
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import ORIGIN_ASSUMPTION, ORIGIN_RULE, TRUTH_UNKNOWN, Conclusion, ProofStep
from veche_schemas.v1.task_pb2 import Task
from veche_schemas.v1.trace_pb2 import Explanation

MOST_EXPLAINED = 50
MOST_GROUNDS = 20


def explanations(result: Result, brief: Brief, team: Team) -> list[Explanation]:
    """They say nothing that the result's proofs do not, so whoever may read the result may read these."""
    return list(islice(_explanations(result, brief, team), MOST_EXPLAINED))


def _explanations(result: Result, brief: Brief, team: Team) -> Iterator[Explanation]:
    wording, subject = team.ontology.wording, subject_of(brief, team)
    for found in result.escalations:
        yield _explained(wording.escalation(found), found.proof, team)
    for name in (name for name in team.config.output if name in result.output_proofs):
        proof = result.output_proofs[name]
        yield _explained(field_in_words(name, proof, subject, team), _steps(proof), team, field=name)
    for conclusion in result.conclusions:
        verdict = wording.conclusion(conclusion) + _unmentioned(conclusion, brief.task, team)
        yield _explained(verdict, _steps(conclusion), team)
    for found in result.violations:
        yield _explained(wording.violation(found), found.proof, team)


def _steps(conclusion: Conclusion) -> list[ProofStep]:
    return [*conclusion.refutation, *(step for answer in conclusion.answers for step in answer.proof)]


def _explained(verdict: str, proof: Iterable[ProofStep], team: Team, *, field: str = "") -> Explanation:
    starts = {step.fact: step for step in proof if step.origin not in (ORIGIN_RULE, ORIGIN_ASSUMPTION)}
    grounds = [
        ProofStep(
            fact=team.ontology.wording.ground(step), origin=step.origin, memory_id=step.memory_id, task_id=step.task_id
        )
        for step in islice(starts.values(), MOST_GROUNDS)
    ]
    return Explanation(field=field, verdict=verdict, grounds=grounds, more_grounds=len(starts) - len(grounds))


def _unmentioned(conclusion: Conclusion, task: Task, team: Team) -> str:
    """A slip in a name is the usual cause of an unknown. Only the task's own facts count, so nothing hidden shows."""
    if conclusion.truth != TRUTH_UNKNOWN:
        return ""
    spellings = {name for fact in task.facts for name in (fact.subject, fact.object) if name}
    mentioned = {individual_called(spelling, team.ontology.vocabulary) for spelling in spellings}
    missing = [name for name in team.ontology.wording.individuals(conclusion.ask) if name not in mentioned]
    return f" None of the task's facts mentions {' or '.join(missing)}." if missing else ""
