"""Routes that show the deployment's teams. None changes one: that is for the operator's command line."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from veche_consumers.api.backend import Backend
from veche_consumers.api.filters import ThePeriod
from veche_consumers.api.requests import Limit, Name, TheBackend, TheCaller
from veche_consumers.api.responses import exchange, reply
from veche_pipeline.access.rule_counts import rule_counts
from veche_pipeline.access.teams import TeamAccess
from veche_schemas.v1.api_pb2 import RuleCounts
from veche_schemas.v1.team_pb2 import ShadowDifferencePage, TeamDetail, TeamHistory, TeamList

router = APIRouter(prefix="/v1/teams", tags=["teams"])


@router.get("", **exchange(TeamList))
async def list_teams(backend: TheBackend, caller: TheCaller) -> Response:
    """The teams in force that the key may use, each with its version and its shadow's counts."""
    return reply(await _teams(backend).summaries(caller))


@router.get("/{name}", **exchange(TeamDetail))
async def get_team(backend: TheBackend, caller: TheCaller, name: Name) -> Response:
    """The rules, vocabulary and typed output of the version in force. The default team is called `default`."""
    return reply(await _teams(backend).detail(caller, name))


@router.get("/{name}/history", **exchange(TeamHistory))
async def get_team_history(backend: TheBackend, caller: TheCaller, name: Name) -> Response:
    """The team's activations and who made them, newest first."""
    return reply(await _teams(backend).history(caller, name))


@router.get("/{name}/differences", **exchange(ShadowDifferencePage))
async def list_shadow_differences(
    backend: TheBackend,
    caller: TheCaller,
    name: Name,
    after: Annotated[int | None, Query(ge=1, lt=2**63, description="The `next` of the page before.")] = None,
    limit: Limit = 20,
) -> Response:
    """The tasks that the team's shadow decided otherwise, each with both results and their proofs."""
    return reply(await _teams(backend).differences(caller, name, after=after, limit=limit))


@router.get("/{name}/rule-counts", **exchange(RuleCounts))
async def count_rules(backend: TheBackend, caller: TheCaller, name: Name, period: ThePeriod) -> Response:
    """For each rule, how many of the period's tasks have it in a proof."""
    return reply(await rule_counts(backend.search, caller, await _teams(backend).find(caller, name), period))


def _teams(backend: Backend) -> TeamAccess:
    return TeamAccess(backend.runtime.pool, backend.runtime.teams, backend.runtime.shadows)
