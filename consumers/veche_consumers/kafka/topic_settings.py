"""What the topics are really set to. An administrator may have made them, or changed them since `veche setup`."""

import asyncio
from collections.abc import Mapping
from datetime import timedelta

import structlog
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import for_code

from veche_consumers.kafka.topics import TIMESTAMP_TYPE, admin_client, topic_names
from veche_consumers.settings import Settings
from veche_pipeline.memory.erasure.kafka_retention import KafkaRetention
from veche_schemas.errors import CannotStart

_TIMEOUT_SECONDS = 10
# Kafka takes the largest number for "never", as well as -1.
_FOREVER = timedelta(days=365_000)

log = structlog.get_logger()


class SettingsUnreadable(CannotStart):
    """The broker is away, or will not describe a topic to this user."""


async def kafka_retention(settings: Settings) -> KafkaRetention:
    """Never raises, since an erasure must not wait for its receipt's date."""
    try:
        configs = await _configs(settings)
    except SettingsUnreadable as error:
        return KafkaRetention(caveat=f"How long Kafka keeps its copies is unknown. {error}")
    kept = {topic: _kept_for(config) for topic, config in configs.items()}
    if unlimited := [topic for topic, longest in kept.items() if longest >= _FOREVER]:
        return KafkaRetention(
            caveat=f"Kafka's copies do not expire, because these topics are compacted or have no time limit: "
            f"{', '.join(unlimited)}."
        )
    return KafkaRetention(max(kept.values()))


async def require_producers_times(settings: Settings) -> None:
    """Raises CannotStart if a topic would put its own time on a task or a memory command.

    An erasure refuses what was sent before it. A message that is sent again keeps its first time for that reason, and
    with a new one it would bring erased text back.
    """
    try:
        configs = await _configs(settings)
    except SettingsUnreadable as error:
        log.warning("the topics' timestamp type could not be checked", cause=str(error))
        return
    families = [settings.topics, *(settings.topics.of(caller.tenant) for caller in settings.tenant_topics)]
    for topic in (name for family in families for name in (family.tasks, family.memory_commands)):
        if (found := configs[topic]["message.timestamp.type"]) != TIMESTAMP_TYPE:
            raise CannotStart(
                f"The topic {topic} has message.timestamp.type={found}, so an old message could bring erased text "
                f"back. Change it with: kafka-configs.sh --alter --topic {topic} "
                f"--add-config message.timestamp.type={TIMESTAMP_TYPE}"
            )


def _kept_for(config: Mapping[str, str]) -> timedelta:
    """Kafka deletes a whole segment once its newest message has expired, so the oldest stays for both times."""
    retention_ms, segment_ms = int(config["retention.ms"]), int(config["segment.ms"])
    if "delete" not in config["cleanup.policy"] or retention_ms < 0:
        return _FOREVER
    return timedelta(seconds=min((retention_ms + segment_ms) / 1000, _FOREVER.total_seconds()))


async def _configs(settings: Settings) -> dict[str, dict[str, str]]:
    wanted = dict.fromkeys(("cleanup.policy", "retention.ms", "segment.ms", "message.timestamp.type"))
    topics = [ConfigResource(ConfigResourceType.TOPIC, name, wanted) for name in topic_names(settings)]
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS), admin_client(settings) as admin:
            (reply,) = await admin.describe_configs(topics)
    except (CannotStart, TimeoutError) as error:
        raise SettingsUnreadable("Kafka did not answer.") from error
    configs = {}
    for code, _, _, topic, entries in reply.resources:
        if code:
            raise SettingsUnreadable(
                f"Kafka did not describe {topic} ({for_code(code).__name__}). Veche needs the right DescribeConfigs."
            )
        configs[topic] = {name: value for name, value, *_ in entries}
        if missing := wanted.keys() - configs[topic].keys():
            raise SettingsUnreadable(f"Kafka does not give {min(missing)} for {topic}.")
    return configs
