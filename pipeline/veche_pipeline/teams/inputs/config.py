"""The `inputs` of team.yaml."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from veche_pipeline.teams.contract import Section
from veche_pipeline.teams.inputs.paths import compile_path
from veche_pipeline.teams.memory_policy import SensitivityName

TimeUnit = Literal["days", "seconds", "milliseconds", "microseconds", "nanoseconds"]

_ONLY_FOR_TASKS = ("results", "question", "documents", "follows", "session", "type", "ask")


def _valid_path(path: str) -> str:
    compile_path(path)
    return path


def _valid_topic(topic: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic) or topic in (".", ".."):
        raise ValueError("a topic's name is up to 249 letters, digits, '.', '_' or '-'.")
    return topic


PathText = Annotated[str, AfterValidator(_valid_path)]
TopicName = Annotated[str, AfterValidator(_valid_topic)]


class EventField(Section):
    """A field of the event. A path alone stands for `{from: path}`."""

    model_config = ConfigDict(serialize_by_alias=True)

    path: PathText = Field(alias="from")
    """Where it is, in JMESPath."""
    optional: bool = False
    """Whether it may be missing or null. If not, an event without it is invalid."""
    prefix: str = Field(default="", max_length=100)
    """Goes before the name, to keep employee 7 apart from claim 7."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_path(cls, given: object) -> object:
        return {"from": given} if isinstance(given, str) else given


class FactField(EventField):
    """The field that gives a property's facts. A list gives a fact for each item."""

    of_class: str = Field(default="", alias="class")
    """The class of the individual that the property links to."""
    facts: dict[str, "FactField"] = Field(default_factory=dict, max_length=1000)
    """Makes an individual of each object, with these facts about it. Their paths are within the object."""
    id: PathText | None = None
    """The path of that individual's name, within the object. Absent means a name that no other event has."""
    unit: TimeUnit | None = None
    """What a number counts, where it stands for a date or a time since 1970, a time of day or a duration."""
    scale: int | None = Field(default=None, ge=-1000, le=1000)
    """The decimal places of a column that Debezium writes in base64, where the events have no schema to give them."""


def _listed(given: object) -> object:
    return [given] if isinstance(given, str | dict) else given


class InputConfig(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    topic: TopicName | None = None
    """The topic that holds the events. Absent means that they come only from files and over HTTP."""
    results: TopicName | None = None
    """The topic that gets the replies."""
    format: Literal["json", "avro", "protobuf", "cloudevents", "debezium"] = "json"
    """How the events are written."""
    schema_file: str = Field(default="", alias="schema")
    """An .avsc file or a Protobuf descriptor set in the team's folder, for events that name no registered schema."""
    message: str = ""
    """The full name of the events' message in that descriptor set."""
    framed: bool = False
    """Whether Avro events have Confluent's framing, although `schema` is given."""
    results_format: Literal["json", "avro", "protobuf"] = "json"
    """How the replies are written. Avro and Protobuf need a schema registry."""
    into: Literal["task", "memory"] = "task"
    """Whether an event is decided, or becomes standing facts."""
    tenant: str = ""
    """The tenant of every event."""
    tenant_from: PathText | None = None
    """The path of each event's tenant."""
    id: PathText
    """The path of the task's id, which also names the individual that the facts are about."""
    prefix: str = Field(default="", max_length=100)
    """Goes before the id, to keep claim 7 apart from employee 7."""
    of_class: str = Field(default="", alias="class")
    """The class of that individual."""
    facts: dict[str, FactField] = Field(default_factory=dict, max_length=1000)
    """By property, the field that gives its facts."""
    user: EventField | None = None
    owner: EventField | None = None
    """The user with whom a row is exported and erased. Unlike `user`, it does not narrow who reads the row."""
    sensitivity: SensitivityName = "internal"
    """How closely the rows of an input into memory are held."""
    project: EventField | None = None
    session: EventField | None = None
    question: EventField | None = None
    follows: EventField | None = None
    """The id of the escalated task that the event decides."""
    documents: Annotated[tuple[EventField, ...], BeforeValidator(_listed)] = ()
    """Fields that hold a text, an object with `text` and perhaps `title`, or a list of either."""
    type: str = ""
    """The type of every task."""
    ask: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """What every task asks the rules."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if bool(self.tenant) == bool(self.tenant_from):
            raise ValueError("give either `tenant`, or `tenant_from` with the path of each event's tenant.")
        if self.results and self.results == self.topic:
            raise ValueError("`results` is the same as `topic`, so every reply would be read as an event.")
        if self.results_format != "json" and not self.results:
            raise ValueError("`results_format` needs a `results` topic.")
        if self.into == "memory" and (unused := [key for key in _ONLY_FOR_TASKS if getattr(self, key)]):
            raise ValueError(f"an input into memory makes no task, so it has no `{unused[0]}`.")
        if self.into == "task" and (self.owner or self.sensitivity != "internal"):
            raise ValueError("`owner` and `sensitivity` are for an input with `into: memory`.")
        if self.owner and self.user:
            raise ValueError("a row is erased with its `user`, so it has no `owner` beside that.")
        if self.into == "memory" and not (self.facts or self.of_class):
            raise ValueError("an input into memory needs `facts` or a `class`.")
        return self
