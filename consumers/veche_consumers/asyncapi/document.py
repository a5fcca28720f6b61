"""FastStream describes the servers, the channels and the operations. It sees only bytes, so we add the messages."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import yaml
from faststream import security
from faststream.kafka import KafkaBroker
from faststream.specification import AsyncAPI

from veche_consumers.api.message_schemas import components
from veche_consumers.asyncapi.events import event_message, reply_message
from veche_consumers.kafka.input_names import kafka_inputs
from veche_consumers.settings import Settings
from veche_pipeline.teams.team import Team
from veche_schemas.v1.result_pb2 import Result

_WITH_A_PASSWORD = {
    "PLAIN": security.SASLPlaintext,
    "SCRAM-SHA-256": security.SASLScram256,
    "SCRAM-SHA-512": security.SASLScram512,
}


@dataclass(frozen=True)
class _Channel:
    name: str
    topic: str
    message: str
    summary: str
    group: str = ""  # Empty for a topic that Veche writes to.
    reply: str = ""  # The name of the channel that answers.


def asyncapi_document(settings: Settings, teams: Mapping[str, Team]) -> dict[str, Any]:
    """It names no user and no secret, and nothing is connected to."""
    own = yaml.safe_load((files(__package__) / "topics.yaml").read_text(encoding="utf-8"))
    channels, parts = [*_own_channels(settings, own["topics"])], own["components"]
    for name, config in kafka_inputs(teams.values()).items():
        assert config.topic
        event, reply = str(name), f"{name}.replies" if config.results else ""
        use = "Each event is decided." if config.into == "task" else "Each event changes standing facts."
        channels.append(_Channel(event, config.topic, event, use, name.group(settings), reply))
        parts["messages"][event] = event_message(config)
        if config.results:
            channels.append(_Channel(reply, config.results, reply, "The replies to the input's events."))
            parts["messages"][reply] = reply_message(config, teams[name.team].config.output)
            if config.results_format == "json":
                parts["schemas"] |= components([Result])
    document = _outline(settings, channels, own["description"])
    del document["defaultContentType"]
    document["components"] |= parts
    for channel in channels:
        _complete(document, channel)
    for section in ("channels", "operations"):  # FastStream's order changes from run to run.
        document[section] = {channel.name: document[section][channel.name] for channel in channels}
    return {"asyncapi": document.pop("asyncapi"), **document}


def _own_channels(settings: Settings, described: Mapping[str, Mapping[str, str]]) -> Iterator[_Channel]:
    shared = settings.topics
    for tenant in ("", *(caller.tenant for caller in settings.tenant_topics)):
        topics, family = (shared.of(tenant), f"tenant.{tenant}.") if tenant else (shared, "")
        for name, each in described.items():
            if not tenant or getattr(topics, name) in topics.public:
                group = shared.role(each["role"]) if "role" in each else ""
                reply = family + each["reply"] if "reply" in each else ""
                yield _Channel(family + name, getattr(topics, name), each["message"], each["summary"], group, reply)
    for topic in settings.reply_topics:
        yield _Channel(
            f"reply_topic.{topic}", topic, "Result", "The results of tasks that name it as their `reply_topic`."
        )


def _outline(settings: Settings, channels: Iterable[_Channel], description: str) -> dict[str, Any]:
    servers = [server.strip() for server in (settings.kafka or "localhost:9092").split(",")]
    broker = KafkaBroker(servers, security=_security(settings), logger=None)
    for channel in channels:
        if channel.group:
            broker.subscriber(channel.topic, group_id=channel.group, title=channel.name)(_receive)
        else:
            broker.publisher(channel.topic, title=channel.name, schema=bytes)
    specification = AsyncAPI(broker, title="Veche", version=version("veche"), description=description)
    outline: dict[str, Any] = specification.to_specification().to_jsonable()
    return outline


def _security(settings: Settings) -> security.BaseSecurity:
    if settings.uses_tokens:
        return security.SASLOAuthBearer(use_ssl=settings.uses_tls)
    if settings.kafka_username:
        return _WITH_A_PASSWORD[settings.kafka_mechanism]("", "", use_ssl=settings.uses_tls)
    return security.BaseSecurity(use_ssl=settings.uses_tls)


def _complete(document: dict[str, Any], channel: _Channel) -> None:
    place, operation = f"#/channels/{channel.name}", document["operations"][channel.name]
    described = document["channels"][channel.name]
    described["messages"] = {channel.message: {"$ref": f"#/components/messages/{channel.message}"}}
    operation |= {"summary": channel.summary, "messages": [{"$ref": f"{place}/messages/{channel.message}"}]}
    if channel.group:
        operation["bindings"] = {"kafka": {"groupId": {"type": "string", "enum": [channel.group]}}}
    if channel.reply:
        operation["reply"] = {"channel": {"$ref": f"#/channels/{channel.reply}"}}


async def _receive(value: bytes) -> None:
    pass
