"""Whether a team is fit to be activated."""

from dataclasses import dataclass, field

from veche_pipeline.models.chat.endpoints import Chat
from veche_pipeline.teams.rule_tests import run_rule_tests
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart, Failure


@dataclass
class CheckReport:
    errors: list[str] = field(default_factory=list)  # Any of these stops an activation.
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_team(team: Team, *, hermit: bool = True) -> CheckReport:
    """Loading has already refused bad syntax, unsafe or unstratifiable rules, and an ontology that clashes."""
    ontology, run = team.ontology, run_rule_tests(team)
    unfired = [name for name in ontology.rule_names if name not in run.fired]
    rules = len(ontology.rule_names)
    report = CheckReport(
        errors=run.failures,
        warnings=[
            *(f"No test fires the rule {name}." for name in unfired),
            *(f"Outside OWL 2 RL, so used in part or not at all: {axiom}" for axiom in ontology.outside_profile),
            *(f"{name} is used but never declared. Is it misspelt?" for name in ontology.undeclared),
        ],
        notes=[f"Rule tests run: {run.count}. Rules that they fire: {rules - len(unfired)} of {rules}."],
    )
    if hermit and (ontology.vocabulary.classes or ontology.vocabulary.properties):
        _ask_hermit(team, report)
    return report


def require_sound(team: Team) -> None:
    """Raises CannotStart with every error. It leaves HermiT out, so that a worker's start does not depend on Java."""
    if errors := check_team(team, hermit=False).errors:
        raise CannotStart("\n".join([f"The team {team.name} fails its checks.", *errors]))


def require_endpoints(team: Team, chat: Chat | None) -> None:
    """Raises CannotStart when an agent would call an endpoint that this process does not have."""
    for agent in team.config.roster.values():
        if chat and agent.engine == "llm" and agent.endpoint not in chat.endpoints:
            raise CannotStart(f"The agent {agent.name} uses {agent.endpoint!r}, which VECHE_MODEL_ENDPOINTS lacks.")


def _ask_hermit(team: Team, report: CheckReport) -> None:
    from veche_ontology.owl.hermit import hermit_verdict  # It loads owlready2.

    try:
        verdict = hermit_verdict(team.files)
    except Failure as failure:
        report.warnings.append(failure.error.message)
        return
    if verdict is None:
        report.notes.append("Java was not found, so HermiT did not check the ontology.")
    elif not verdict.consistent:
        report.errors.append("HermiT finds the ontology inconsistent.")
    else:
        report.notes.append("HermiT finds the ontology consistent.")
        report.warnings += [f"HermiT finds that the class {name} can have no member." for name in verdict.unsatisfiable]
