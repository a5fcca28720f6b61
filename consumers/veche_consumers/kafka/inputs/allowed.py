"""Which topics inputs may use. The operator decides that, and not whoever writes or activates a team."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from veche_consumers.kafka.input_names import InputName, KafkaInputs, kafka_inputs
from veche_consumers.kafka.topics import topic_names
from veche_consumers.settings import Settings
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.teams.inputs.config import InputConfig
from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))


@dataclass(frozen=True)
class AllowedTopics:
    """Names, in which `*` stands for any text."""

    settings: Settings
    events: Sequence[str]
    results: Sequence[str]

    def refusals(self, inputs: KafkaInputs) -> dict[InputName, str]:
        """Why each of those that must not run beside the others does not."""
        refused = {name: why for name, config in inputs.items() for why in [*self._refusals(config)][:1]}
        running = [config for name, config in inputs.items() if name not in refused]
        for name, config in inputs.items():
            if name not in refused and config.topic in _downstream(config, running):
                refused[name] = (
                    f"Its replies on {config.results} would come back to {config.topic} as events, for ever."
                )
        return refused

    def _refusals(self, config: InputConfig) -> Iterator[str]:
        for topic, verb, allowed, setting in (
            (config.topic, "read", self.events, "VECHE_INPUT_TOPICS"),
            (config.results, "write to", self.results, "VECHE_INPUT_RESULTS_TOPICS"),
        ):
            if topic and self._is_internal(topic):
                yield f"It may not {verb} {topic}, which is one of Veche's or Kafka's own topics."
            elif topic and not any(fnmatchcase(topic, each) for each in allowed):
                yield (
                    f"It may not {verb} {topic}. Inputs may {verb}: {', '.join(allowed) or 'no topic'}. "
                    f"An operator can list more in the workers' {setting}."
                )

    def _is_internal(self, topic: str) -> bool:
        families = "__", f"{self.settings.prefix}.role.", f"{self.settings.prefix}.tenant."
        return topic.startswith(families) or topic in ("_schemas", *topic_names(self.settings))


async def allowed_topics(
    settings: Settings, pool: Pool, teams: TeamVersions, *, as_recorded: bool, starting_with: Sequence[Team] = ()
) -> AllowedTopics:
    """A list that is not set holds the topics of the teams that workers were last started with.

    With `as_recorded`, the lists are those of the worker that started last, if it had any.
    """
    events, results = settings.input_topics, settings.input_results_topics
    if as_recorded and (row := await pool.fetchrow(SQL["recorded"])):
        events, results = row["input_topics"] or events, row["input_results_topics"] or results
    deployed = [await teams.get(row["version"], row["team"]) for row in await pool.fetch(SQL["deployed"])]
    configs = kafka_inputs({team.served_as: team for team in (*deployed, *starting_with)}.values()).values()
    return AllowedTopics(
        settings,
        events or sorted({config.topic for config in configs if config.topic}),
        results or sorted({config.results for config in configs if config.results}),
    )


async def refused_in_force(settings: Settings, pool: Pool, teams: TeamVersions) -> dict[InputName, str]:
    """For a process that is no worker: the inputs in force that the workers refuse, and why."""
    allowed = await allowed_topics(settings, pool, teams, as_recorded=True)
    return allowed.refusals(kafka_inputs((await teams.active()).values()))


async def record_allowed_topics(settings: Settings, pool: Pool) -> None:
    """So that a command that runs elsewhere can tell what the workers will refuse."""
    await pool.execute(SQL["record"], settings.input_topics, settings.input_results_topics)


def absences(inputs: KafkaInputs, existing: Collection[str]) -> dict[InputName, str]:
    """What each input that lacks a topic is waiting for."""
    return {
        name: f"Kafka has no topic {' or '.join(missing)}, or hides it from this user. The input waits for it."
        for name, config in inputs.items()
        if (missing := [topic for topic in (config.topic, config.results) if topic and topic not in existing])
    }


def _downstream(first: InputConfig, inputs: Sequence[InputConfig]) -> set[str]:
    """Every topic that gets a reply because of an event of `first`."""
    reached: set[str] = set()
    latest = {first.results} if first.results else set()
    while latest:
        reached |= latest
        latest = {each.results for each in inputs if each.topic in latest and each.results} - reached
    return reached
