"""Creating the topics deliberately. A broker would make them with one partition and one replica."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, NoError, TopicAlreadyExistsError, for_code

from veche_consumers.settings import Settings
from veche_pipeline.core.roles import CONSUMING_ROLES, STEP_ROLES
from veche_schemas.connections import Admin
from veche_schemas.errors import CannotStart

TIMESTAMP_TYPE = "CreateTime"

_USUAL_REPLICAS = 3
_LOOKS = 40
_MILLISECONDS_A_DAY = 86_400_000


class Member(NamedTuple):
    role: str
    client_id: str
    host: str


async def group_members(admin: AIOKafkaAdminClient, settings: Settings) -> list[Member]:
    """Of the roles' consumer groups."""
    roles = {settings.topics.role(role): role for role in CONSUMING_ROLES}
    known = [name for name, *_ in await admin.list_consumer_groups() if name in roles]
    # One at a time, since aiokafka misreads a reply that describes several groups.
    replies = [reply for name in known for reply in await admin.describe_consumer_groups([name])]
    groups = [(roles[name], members) for reply in replies for _, name, _, _, _, members, *_ in reply.groups]
    return [Member(role, client_id, host) for role, members in groups for _, client_id, host, *_ in members]


def topic_names(settings: Settings) -> list[str]:
    """Every topic that a worker with these settings reads or writes."""
    topics = settings.topics
    own = [name for caller in settings.tenant_topics for name in topics.of(caller.tenant).public]
    return [*dict.fromkeys([*topics.public, topics.dead, *map(topics.role, STEP_ROLES), *own, *settings.reply_topics])]


async def missing_topics(settings: Settings) -> list[str]:
    async with admin_client(settings) as admin:
        existing = set(await admin.list_topics())
    return [name for name in topic_names(settings) if name not in existing]


async def require_topics(settings: Settings) -> None:
    if missing := await missing_topics(settings):
        raise CannotStart(f"Kafka has no topic {missing[0]}. Run `veche setup`.")


async def create_topics(settings: Settings) -> list[str]:
    """Creates those that are missing and returns their names. An existing topic is left as it is."""
    missing = await missing_topics(settings)
    if not missing:
        return []
    async with admin_client(settings) as admin:
        replicas = settings.replication or min(_USUAL_REPLICAS, len((await admin.describe_cluster())["brokers"]))
        config = {
            "cleanup.policy": "delete",
            "retention.ms": str(int(settings.topic_retention_days * _MILLISECONDS_A_DAY)),
            # Retention removes whole segments, so a quiet topic would keep erased text for a week longer.
            "segment.ms": str(_MILLISECONDS_A_DAY),
            # Whatever the broker's default is, since an erasure goes by the time at which a message was first sent.
            "message.timestamp.type": TIMESTAMP_TYPE,
            "min.insync.replicas": str(max(1, replicas - 1)),
            "max.message.bytes": str(settings.kafka_message_bytes),
        }
        reply = await admin.create_topics(
            [NewTopic(name, settings.partitions, replicas, topic_configs=config) for name in missing]
        )
    for name, code, *detail in reply.topic_errors:
        if for_code(code) not in (NoError, TopicAlreadyExistsError):
            raise CannotStart(f"Kafka did not create {name}: {detail[0] if detail else for_code(code).__name__}")
    # Brokers hear of a new topic a moment after the controller has made it.
    for _ in range(_LOOKS):
        if not await missing_topics(settings):
            break
        await asyncio.sleep(0.25)
    return missing


@asynccontextmanager
async def admin_client(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = Admin(**settings.connection())
    try:
        await admin.start()
        yield admin
    except KafkaError as error:
        raise CannotStart(f"VECHE_KAFKA: cannot use {settings.kafka}: {type(error).__name__}") from error
    finally:
        await admin.close()
