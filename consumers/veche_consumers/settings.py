"""Every setting, read from VECHE_* variables. A bad one stops the start with its name."""

import difflib
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsError

from veche_consumers.api_settings import ApiSettings
from veche_pipeline.core.callers import Caller
from veche_pipeline.formats.settings import RegistrySettings
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.models.chat.settings import ChatSettings
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_pipeline.teams.settings import TeamSettings
from veche_pipeline.tools.mcp.settings import McpSettings
from veche_schemas.errors import CannotStart
from veche_schemas.kafka import TOPIC_NAME, KafkaSettings
from veche_schemas.v1.memory_pb2 import Source

S = TypeVar("S", bound=BaseSettings)

Days = Annotated[float, Field(gt=0, le=36_500)]
TopicPatterns = Annotated[tuple[Annotated[str, Field(pattern=r"^[A-Za-z0-9._*-]{1,249}$")], ...], NoDecode]

DEFAULT_TEAM = "research"

_TENANT = re.compile(r"([A-Za-z0-9-]{1,100})(?::(operator|tool|user|web))?(:facts)?")


class Settings(KafkaSettings):
    data: Path = Field(
        default_factory=lambda: user_data_path("veche"), description="Where the embedded stores keep their files."
    )
    postgres: SecretStr | None = Field(
        default=None,
        description="A PostgreSQL URL, with `sslmode` and the like as libpq has them. Unset, it is embedded.",
    )
    postgres_connections: int = Field(default=10, ge=2, description="The most connections that one process opens.")
    team: str | None = Field(
        default=None, description="A team's folder or a bundled name. Unset, the active version, or else `research`."
    )
    teams: Annotated[dict[str, str], NoDecode] = Field(
        default_factory=dict,
        description="Further teams that a worker activates as it starts, as `NAME=FOLDER` with commas between.",
    )
    retention_days: Days = Field(default=30, description="How long a finished task or memory command is kept.")
    lease_seconds: float = Field(default=15, ge=1, description="How long a dead worker's steps wait for another.")

    in_flight: PositiveInt = Field(default=512, description="The most messages that one role of a worker has in hand.")
    open_tasks: PositiveInt = Field(
        default=1000, description="How many tasks with a model run at once, and how many without. The rest wait."
    )
    waiting_days: Days = Field(default=1, description="How long a task may wait to start before it is escalated.")
    arrival_seconds: float = Field(
        default=300, ge=0, le=10**7, description="How long a task waits for a command or a case that has not arrived."
    )
    drain_seconds: float = Field(default=25, ge=0, description="How long a stopping worker lets its steps finish.")
    stall_seconds: PositiveFloat = Field(
        default=120, description="How long a role may make no progress before `/healthz` fails."
    )
    sweep_seconds: PositiveFloat = Field(default=2, description="The pause between a worker's sweeps.")
    session_seconds: float = Field(default=10, ge=1, description="How long Kafka waits for a silent worker.")
    poll_seconds: float = Field(default=300, ge=2, description="Kafka's limit on the time between a worker's polls.")
    dead_letter_limit: PositiveInt = Field(default=100, description="More crashes in a minute halt a worker.")

    partitions: PositiveInt = Field(default=6, description="The partitions of each topic that `veche setup` creates.")
    replication: PositiveInt | None = Field(
        default=None, description="Their replicas. Unset, three, or one for each broker if there are fewer."
    )
    topic_retention_days: Days = Field(default=7, description="How long those topics keep a message.")
    tenant_topics: Annotated[tuple[Caller, ...], NoDecode] = Field(
        default=(), description="Tenants with topics of their own, as `name[:highest source][:facts]`, with commas."
    )
    reply_topics: Annotated[tuple[Annotated[str, Field(pattern=TOPIC_NAME)], ...], NoDecode] = Field(
        default=(), description="The topics that a task may name as its `reply_topic`, with commas."
    )
    input_topics: TopicPatterns = Field(
        default=(), description="The topics that inputs may read. Unset, those of the teams that workers start with."
    )
    input_results_topics: TopicPatterns = Field(
        default=(), description="The topics that inputs may reply on. Unset, likewise."
    )

    metrics_host: str = Field(default="127.0.0.1", description="Where a worker serves `/metrics` and its probes.")
    metrics_port: int = Field(default=9464, ge=0, le=65535, description="That port. Zero picks a free one.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(default="info", description="A worker's log level.")

    @property
    def kafka_retention(self) -> timedelta | None:
        """The longest that Kafka keeps a message. It deletes whole segments, and `veche setup` rolls one a day."""
        return timedelta(days=self.topic_retention_days + 1) if self.kafka else None

    @field_validator("reply_topics", "input_topics", "input_results_topics", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("tenant_topics", mode="before")
    @classmethod
    def _callers(cls, value: object) -> object:
        return [*map(_caller, value.replace(",", " ").split())] if isinstance(value, str) else value

    @field_validator("teams", mode="before")
    @classmethod
    def _folders_by_name(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        pairs = [[part.strip() for part in item.split("=", 1)] for item in value.split(",") if item.strip()]
        if not all(len(pair) == 2 and all(pair) for pair in pairs) or len(dict(pairs)) < len(pairs):
            raise ValueError("must be like expenses=/teams/expenses,support=support, with each name once")
        if "default" in dict(pairs):
            raise ValueError("names the default team, which is set with VECHE_TEAM")
        return dict(pairs)

    @field_validator("log_level", mode="before")
    @classmethod
    def _lower(cls, value: str) -> str:
        return value.lower()

    @field_validator("data")
    @classmethod
    def _from_home(cls, value: Path) -> Path:
        return value.expanduser()

    @model_validator(mode="after")
    def _tasks_outlive_messages(self) -> Self:
        if self.kafka_retention and timedelta(days=self.retention_days) <= self.kafka_retention:
            raise ValueError(
                "VECHE_RETENTION_DAYS must exceed VECHE_TOPIC_RETENTION_DAYS + 1, or a task could run twice"
            )
        return self


GROUPS: tuple[type[BaseSettings], ...] = (
    Settings,
    MemorySettings,
    SmallModelSettings,
    ChatSettings,
    McpSettings,
    TeamSettings,
    RegistrySettings,
    ApiSettings,
)


def read(group: type[S]) -> S:
    """One group of settings from the environment. Raises CannotStart, naming the variable and never its value."""
    _refuse_misspellings()
    try:
        return group()
    except SettingsError as error:
        raise CannotStart(re.sub(r'field "(\w+)".*', lambda found: f"VECHE_{found[1].upper()}", str(error))) from None
    except ValidationError as error:
        problems = [
            "".join(f"VECHE_{str(name).upper()}: " for name in each["loc"][:1])
            + "".join(f"{name}: " for name in each["loc"][1:] if str(name).isidentifier())
            + each["msg"].removeprefix("Value error, ")
            for each in error.errors()
        ]
        raise CannotStart("\n".join(problems)) from None


def _refuse_misspellings() -> None:
    """VECHE_POSTGRESS would otherwise mean the embedded database, in silence."""
    known = [name.upper() for group in GROUPS for name in group.model_fields]
    for name in (name.removeprefix("VECHE_") for name in os.environ if name.startswith("VECHE_")):
        if name not in known and (nearest := difflib.get_close_matches(name, known, n=1, cutoff=0.87)):
            raise CannotStart(f"VECHE_{name} is not a setting. Did you mean VECHE_{nearest[0]}?")


def _caller(text: str) -> Caller:
    if not (found := _TENANT.fullmatch(text)):
        raise ValueError(f"{text!r} is not like acme, acme:tool or acme:operator:facts (letters, digits and hyphens)")
    return Caller(found[1], Source.Value(f"SOURCE_{(found[2] or 'user').upper()}"), bool(found[3]))
