"""Whether the team is sound, and its models answer."""

from veche_consumers.diagnosis.findings import advice
from veche_consumers.diagnosis.inputs import teams_of_a_worker
from veche_consumers.settings import DEFAULT_TEAM, Settings, read
from veche_pipeline.models.chat.endpoints import ChatSettings, open_chat
from veche_pipeline.models.chat.request import ChatRequest, ReplySchema, UserMessage
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_pipeline.teams.checks import require_endpoints, require_sound
from veche_pipeline.teams.team import BUNDLED, Team, load_team
from veche_schemas.errors import CannotStart, Failure, Unavailable

_GREETING = "Reply with an empty JSON object."
_EMPTY = ReplySchema("check", {"type": "object", "properties": {}, "required": [], "additionalProperties": False})


async def team_in_force(settings: Settings, *, has_ledger: bool) -> Team:
    """The team that a worker with these settings would give new tasks."""
    if not has_ledger:
        return load_team(settings.team or BUNDLED / DEFAULT_TEAM)
    async with teams_of_a_worker(settings) as (_, versions):
        return await versions.current()


async def check_team(settings: Settings, *, has_ledger: bool) -> str:
    team = await team_in_force(settings, has_ledger=has_ledger)
    require_sound(team)
    async with open_chat(read(ChatSettings)) as chat:
        require_endpoints(team, chat)
    return f"{team.name}, version {team.version}"


async def check_small_models() -> str:
    models = SmallModels(read(SmallModelSettings))
    try:
        await models.warm()
        await models.embedder.embed(["a check"])
    except Unavailable as error:
        raise CannotStart(f"VECHE_EMBEDDING_URL: {advice(error) or error}") from error
    finally:
        await models.close()
    optional = {"reranker": models.reranker, "reader": models.reader, "NLI": models.nli}
    return ", ".join([models.embedder.name, *(name for name, model in optional.items() if model)])


async def check_language_models() -> str:
    """Spends a few tokens on each endpoint, since only a completion proves the key and the model's name."""
    async with open_chat(read(ChatSettings)) as chat:
        if chat is None:
            return "none is set, so roles answer by quotation"
        for name, endpoint in chat.endpoints.items():
            request = ChatRequest(endpoint.default_model, _GREETING, [UserMessage("{}")], max_tokens=16, schema=_EMPTY)
            try:
                await endpoint.client.complete(request)
            except (Failure, Unavailable) as error:
                setting = f"VECHE_MODEL_ENDPOINTS, {name}" if name else "VECHE_MODEL_URL"
                raise CannotStart(f"{setting}: {advice(error) or error}") from error
        return ", ".join(endpoint.default_model for endpoint in chat.endpoints.values())
