"""The deployment's teams, as far as one caller may use them and read their work."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from veche_ontology.language.vocabulary import Class, Property
from veche_pipeline.access.refusals import NotFound
from veche_pipeline.access.screening import screen
from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.shadows import Shadows
from veche_pipeline.ledger.team_versions import Activation, TeamVersions, unknown_team
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Invalid
from veche_schemas.v1.api_pb2 import RIGHT_READ
from veche_schemas.v1.team_pb2 import (
    OutputDeclaration,
    ShadowDifferencePage,
    TeamActivation,
    TeamDetail,
    TeamHistory,
    TeamList,
    TeamRule,
    Term,
)


async def usable_names(teams: TeamVersions, caller: Caller) -> list[str]:
    return [name for name in await teams.names() if caller.may_use(name)]


async def team_for(teams: TeamVersions, caller: Caller, name: str) -> Team:
    """Raises Invalid. A team that the caller may not use gets the very answer of one that does not exist."""
    name = name or caller.only_team or DEFAULT_NAME
    if caller.may_use(name):
        with suppress(Invalid):
            return await teams.current(name)
    raise unknown_team(name, await usable_names(teams, caller))


def require_clearance(caller: Caller, team: Team) -> None:
    """Whatever a team has read may show anywhere in its work, in words that no filter would know."""
    policy = team.config.memory
    if caller.clearance < policy.highest_sensitivity:
        raise Forbidden(f"The team reads {policy.clearance} memories, so its tasks need a key with that clearance.")


@dataclass(frozen=True)
class TeamAccess:
    pool: Pool
    teams: TeamVersions
    shadows: Shadows

    async def summaries(self, caller: Caller) -> TeamList:
        caller.require(RIGHT_READ)
        in_force = {each.team: each for each in await self.teams.in_force()}
        shadows = await self.shadows.summaries(tenant=caller.tenant, user=caller.user or None)
        found = TeamList()
        for name, team in (await self.teams.active()).items():
            if caller.may_use(name):
                about = {"folder": team.name, "version": team.version, "description": team.config.description}
                summary = found.teams.add(name=name, shadow=shadows.get(name), **about)
                if (latest := in_force.get(name)) and latest.version == team.version:
                    summary.cause, summary.actor = latest.cause, latest.actor
                    summary.activated_at.FromDatetime(latest.activated_at)
        return found

    async def detail(self, caller: Caller, name: str) -> TeamDetail:
        team = await self.find(caller, name)
        summary = next((each for each in (await self.summaries(caller)).teams if each.name == name), None)
        vocabulary = team.ontology.vocabulary
        return TeamDetail(
            summary=summary,
            rules=[TeamRule(**rule._asdict()) for rule in team.ontology.written_rules],
            remember=team.config.remember,
            classes=[_term(each, vocabulary.iris) for each in vocabulary.classes.values()],
            properties=[_term(each, vocabulary.iris) for each in vocabulary.properties.values()],
            output=[
                OutputDeclaration(name=key, **field.model_dump(include={"type", "description", "choices", "ask"}))
                for key, field in team.config.output.items()
            ],
        )

    async def history(self, caller: Caller, name: str) -> TeamHistory:
        await self.find(caller, name)
        return TeamHistory(activations=map(_activation, await self.teams.history(name)))

    async def differences(self, caller: Caller, name: str, *, after: int | None, limit: int) -> ShadowDifferencePage:
        """Of the tasks that the caller may read. It needs the clearance of both versions. Empty without a shadow."""
        await self.find(caller, name)
        whose = {"tenant": caller.tenant, "user": caller.user or None}
        found = await self.shadows.differences(name, **whose, before=after, most=limit + 1)
        page = ShadowDifferencePage(differences=found[:limit])
        page.next = str(found[limit - 1].number) if len(found) > limit else ""
        results = [result for each in page.differences for result in (each.live, each.shadow)]
        for version in {result.team_version for result in results} - {""}:
            require_clearance(caller, await self.teams.get(version, name))
        await screen(self.pool, caller, contexts=[result.context for result in results])
        return page

    async def find(self, caller: Caller, name: str) -> Team:
        caller.require(RIGHT_READ)
        try:
            return await team_for(self.teams, caller, name)
        except Invalid:
            raise NotFound("team", field="name") from None


def _term(term: Class | Property, iris: Mapping[str, str]) -> Term:
    found = Term(name=term.name, iri=iris.get(term.name, ""), label=term.label, comment=term.comment)
    if isinstance(term, Class):
        found.parents.extend(term.parents)
    else:
        found.MergeFrom(Term(takes=term.takes, domains=term.domains, ranges=term.ranges))
    return found


def _activation(activation: Activation) -> TeamActivation:
    found = TeamActivation(
        version=activation.version, folder=activation.name, cause=activation.cause, actor=activation.actor
    )
    found.activated_at.FromDatetime(activation.activated_at)
    return found
