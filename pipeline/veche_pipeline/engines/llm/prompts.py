"""The fixed part of an agent's prompt. It comes from the team's files alone, and is built once for each version."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import Field, create_model
from pydantic_core import to_json

from veche_ontology.language.vocabulary import Class, Property
from veche_pipeline.core.roles import Role
from veche_pipeline.engines.llm import replies
from veche_pipeline.engines.llm.builtin_tools import BUILT_IN
from veche_pipeline.engines.llm.instructions import ON_DATA, instructions_for
from veche_pipeline.models.chat.request import ReplySchema
from veche_pipeline.teams.contract import Agent
from veche_pipeline.teams.team import Team
from veche_pipeline.tools.definition import Tool

MOST_OBJECTIONS = 8  # Without a limit in its schema, a small model objects until its reply is cut off.
MOST_PROPOSALS = 5

_NAMES_SHOWN = 300


@dataclass(frozen=True)
class Briefing:
    instructions: str
    shape: type[replies.Shape]
    schema: ReplySchema
    tools: dict[str, Tool]


_BRIEFINGS: WeakKeyDictionary[Team, dict[str, Briefing]] = WeakKeyDictionary()


def briefing_of(team: Team, agent: Agent) -> Briefing:
    known = _BRIEFINGS.setdefault(team, {})
    if agent.name not in known:
        known[agent.name] = _build(team, agent)
    return known[agent.name]


def _build(team: Team, agent: Agent) -> Briefing:
    offered = BUILT_IN | {tool.name: tool for tool in team.tools_of(agent) if isinstance(tool, Tool)}
    tools = {name: offered[name] for name in agent.tools if name in offered}
    vocabulary = _vocabulary(team, agent)
    shape, notes = _reply_form(team, agent, has_vocabulary=bool(vocabulary))
    schema = shape.model_json_schema()
    paragraphs = [
        f"You are the {agent.role} {agent.name!r} of a team. {agent.objective}".strip(),
        *instructions_for(agent, team.config),
        *notes,
        vocabulary if "ask_rules" in tools or "facts" in shape.model_fields else "",
        ON_DATA,
        f"Reply with one JSON object that follows this schema:\n{to_json(schema).decode()}",
    ]
    return Briefing(
        instructions="\n\n".join(filter(None, paragraphs)),
        shape=shape,
        schema=ReplySchema(agent.role, schema),
        tools=tools,
    )


def _reply_form(team: Team, agent: Agent, *, has_vocabulary: bool) -> tuple[type[replies.Shape], list[str]]:
    config = team.config
    match agent.role:
        case Role.PLANNER:
            roster = "\n".join(f"- {each.name}: {each.objective}" for each in config.agents_of(Role.SPECIALIST))
            return _at_most(replies.Plan, "parts", config.max_parts), [f"The specialists:\n{roster}"]
        case Role.SPECIALIST if agent.output.facts:
            note = f"Under `facts`, put what the sources state in these names only: {', '.join(agent.output.facts)}."
            return _at_most(replies.ReportWithFacts, "claims", agent.output.claims), [note]
        case Role.SPECIALIST:
            return _at_most(replies.Report, "claims", agent.output.claims), []
        case Role.CRITIC if has_vocabulary:
            note = "In your reply, put under `facts` what a claim asserts, if the vocabulary can say it."
            return _at_most(replies.CriticReplyWithFacts, "objections", MOST_OBJECTIONS), [note]
        case Role.CRITIC:
            return _at_most(replies.CriticReply, "objections", MOST_OBJECTIONS), []
        case _:
            return _composition(team), []


def _composition(team: Team) -> type[replies.Shape]:
    shape = _at_most(replies.Composition, "memories", MOST_PROPOSALS)
    # Under aliases, since a team's field may be called anything, even `copy` or `model_config`.
    fields: dict[str, Any] = {
        f"field_{at}": (field.annotation | None, Field(alias=name, description=field.description or None))
        for at, (name, field) in enumerate(team.config.output.items())
        if not field.ask
    }
    if not fields:
        return shape
    return create_model("Composition", __base__=shape, output=create_model("Output", __base__=replies.Shape, **fields))


def _at_most(shape: type[replies.Reply], name: str, most: int) -> type[replies.Reply]:
    """States a list's limit to the model. A longer list is cut by the engine, which is cheaper than a repair."""
    member = shape.model_fields[name]
    limited: dict[str, Any] = {
        name: (member.rebuild_annotation(), Field(member.default, json_schema_extra={"maxItems": most}))
    }
    return create_model(shape.__name__, __base__=shape, **limited)


def _vocabulary(team: Team, agent: Agent) -> str:
    """A large one is cut, keeping first the names that the agent may assert."""
    vocabulary = team.ontology.vocabulary
    terms: list[Class | Property] = [*vocabulary.properties.values(), *vocabulary.classes.values()]
    terms.sort(key=lambda term: term.name not in agent.output.facts)
    lines = [f"- {_signature(term)} {term.label or term.comment[:100]}".rstrip() for term in terms[:_NAMES_SHOWN]]
    return "\n".join(["The vocabulary of the rules:", *lines]) if lines else ""


def _signature(term: Class | Property) -> str:
    if isinstance(term, Class):
        return f"{term.name}(individual)"
    return f"{term.name}({'|'.join(term.domains) or 'individual'}, {'|'.join(term.ranges) or term.takes})"
