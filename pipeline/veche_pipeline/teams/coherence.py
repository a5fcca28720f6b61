"""Checks team.yaml against the rest of its team: the ontology, the tools and the prices."""

from collections.abc import Iterator, Mapping

from veche_ontology import Ontology
from veche_pipeline.core.roles import Role
from veche_pipeline.formats.decoding import Decoder
from veche_pipeline.teams.config import TeamConfig
from veche_pipeline.teams.contract import Contract
from veche_pipeline.teams.inputs.mapping import input_faults
from veche_pipeline.teams.inputs.reply_schemas import reply_schema
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_pipeline.teams.tool_catalog import BUILT_IN_NAMES
from veche_pipeline.teams.yaml_file import Location, nearest
from veche_pipeline.text import terms
from veche_pipeline.tools.definition import Inspector, Tool
from veche_pipeline.tools.mcp.names import mcp_tool_name
from veche_schemas.errors import Invalid

Fault = tuple[Location, str]


def config_faults(config: TeamConfig, ontology: Ontology) -> Iterator[Fault]:
    for name, contract in config.agents.items():
        for key, message in _contract_faults(name, contract, config, ontology):
            yield ("agents", name, *key), message
    for name, field in config.output.items():
        try:
            if field.ask:
                ontology.validate_probe(field.ask, needs_value=field.has_value)
        except Invalid as invalid:
            yield ("output", name, "ask"), invalid.error.message
    for at, rule in enumerate(config.remember):
        for message in _remember_faults(rule, config.memory, ontology):
            yield ("remember", at), message
    yield from _inputs_faults(config, ontology)


def _inputs_faults(config: TeamConfig, ontology: Ontology) -> Iterator[Fault]:
    for name, mapping in config.inputs.items():
        for location, message in input_faults(mapping, ontology):
            yield ("inputs", name, *location), message
        if mapping.into == "task" and not (config.output or mapping.question or mapping.ask or mapping.follows):
            yield ("inputs", name), "nothing would be decided. Give it a `question` or an `ask`, or the team `output`."


def schema_faults(config: TeamConfig, files: Mapping[str, bytes]) -> Iterator[Fault]:
    for name, mapping in config.inputs.items():
        try:
            Decoder(mapping.format, files, mapping.schema_file, mapping.message)
        except ValueError as error:
            yield ("inputs", name, "schema"), str(error)
        try:
            if mapping.results_format != "json":
                reply_schema(mapping.results_format, config.output)
        except ValueError as error:
            yield ("inputs", name, "results_format"), str(error)


def tool_faults(config: TeamConfig, tools: Mapping[str, Tool | Inspector]) -> Iterator[Fault]:
    known = [*BUILT_IN_NAMES, *tools]
    for name, contract in config.agents.items():
        by_model_name = {each: each for each in known}
        for at, listed in enumerate(contract.tools):
            if remote := mcp_tool_name(listed):
                if (other := by_model_name.setdefault(remote.for_model, listed)) != listed:
                    yield ("agents", name, "tools", at), f"a model would see this and {other} as {remote.for_model}."
            elif listed not in known:
                hint = nearest(listed, known) or f" The tools are {', '.join(known)}."
                yield ("agents", name, "tools", at), f"there is no tool {listed!r}.{hint}"
            elif isinstance(tools.get(listed), Inspector) and contract.role != Role.SPECIALIST:
                yield ("agents", name, "tools", at), f"{listed} is an inspector, which only a specialist can run."


def _remember_faults(rule: str, policy: MemoryPolicy, ontology: Ontology) -> Iterator[str]:
    """A fact that the write policy always holds back would fail every task that decides it."""
    try:
        predicates = ontology.validate_remember_rule(rule)
    except Invalid as invalid:
        yield invalid.error.message
        return
    if policy.tighten.get("tool", {}).get("fact"):
        yield "what is remembered counts as a tool's fact, and memory.tighten does not let those in."
    for predicate in predicates:
        if any(terms(subject) == terms(predicate) for subject in policy.critical):
            yield f"memory.critical lists {predicate}, so it could never be remembered without review."


def _contract_faults(name: str, contract: Contract, config: TeamConfig, ontology: Ontology) -> Iterator[Fault]:
    if config.roster[name].role != contract.role:
        yield ("role",), f"the name {name} belongs to the default agent of that role. Choose another."
    if contract.role != Role.SPECIALIST and contract.duty:
        yield ("duty",), "only a specialist has a duty."
    if contract.role != Role.SPECIALIST and contract.output.facts:
        yield ("output", "facts"), "only a specialist asserts facts."
    if config.roster[name].reads.sensitivity > config.memory.highest_sensitivity:
        yield ("reads", "clearance"), f"this is above memory.clearance, which is {config.memory.clearance}."
    known = [*ontology.vocabulary.terms]
    for at, term in enumerate(contract.output.facts):
        if ontology.vocabulary.find(term) is None:
            yield ("output", "facts", at), f"the ontology does not declare {term!r}.{nearest(term, known)}"
    if contract.budget.cost and not (contract.model in config.prices if contract.model else config.prices):
        yield ("budget", "cost"), "a cost can be counted only when `prices` lists the agent's model."
