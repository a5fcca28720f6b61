"""Whether Kafka can be reached, has the topics, and has workers on them."""

import asyncio
from datetime import timedelta

from aiokafka.conn import create_conn, get_ip_port_afi
from aiokafka.errors import KafkaError
from aiokafka.protocol.metadata import MetadataRequest

from veche_consumers.diagnosis.findings import TIMEOUT_SECONDS, CheckWarning, advice
from veche_consumers.kafka.broker import WORKER_CLIENT_ID
from veche_consumers.kafka.topic_settings import kafka_retention, require_producers_times
from veche_consumers.kafka.topics import admin_client, group_members, missing_topics, topic_names
from veche_consumers.settings import Settings
from veche_pipeline.core.roles import CONSUMING_ROLES
from veche_schemas.connections import TOKEN_REFUSED
from veche_schemas.errors import CannotStart
from veche_schemas.tokens import NoToken


async def check_brokers(settings: Settings) -> str:
    """A client goes on to the addresses that the brokers advertise, so each of those is tried too."""
    connection = settings.connection()
    given = [server.strip() for server in connection["bootstrap_servers"].split(",")]
    advertised = set().union(*await asyncio.gather(*(_greet(settings, server, "VECHE_KAFKA") for server in given)))
    await asyncio.gather(*(_greet(settings, server, "advertised.listeners") for server in advertised))
    seen = f"{', '.join(sorted(advertised))} over {connection['security_protocol']}"
    if connection["security_protocol"] == "SASL_PLAINTEXT":
        raise CheckWarning(f"{seen}. Nothing is encrypted while VECHE_KAFKA_TLS is off.")
    return seen


async def check_topics(settings: Settings) -> str:
    if missing := await missing_topics(settings):
        raise CannotStart(f"Missing, or hidden from this user: {', '.join(missing)}. Run `veche setup`.")
    await require_producers_times(settings)
    retention = await kafka_retention(settings)
    if retention.longest is None:
        raise CheckWarning(f"{retention.caveat} An erasure's receipt can give no date.")
    days = retention.longest / timedelta(days=1)
    if days >= settings.retention_days:
        raise CheckWarning(
            f"A topic keeps messages for up to {days:,.0f} days, so an old task could run twice. "
            "Raise VECHE_RETENTION_DAYS above that, or lower the topic's retention.ms."
        )
    return f"all {len(topic_names(settings))} exist, and keep messages for up to {days:,.0f} days"


async def check_workers(settings: Settings) -> str:
    async with admin_client(settings) as admin:
        members = await group_members(admin, settings)
    if hosts := sorted({member.host for member in members if member.client_id != WORKER_CLIENT_ID}):
        raise CheckWarning(f"Workers of another release run on {', '.join(hosts)}. New ones stand by until they stop.")
    if idle := [role for role in CONSUMING_ROLES if role not in {member.role for member in members}]:
        raise CheckWarning(f"None runs {', '.join(idle)}. Start `veche worker`.")
    return "every topic has one"


async def _greet(settings: Settings, server: str, named_by: str) -> set[str]:
    """Returns the brokers' advertised addresses. aiokafka's clients would hide why a connection failed."""
    options = settings.connection()
    del options["bootstrap_servers"]
    try:
        host, port, _ = get_ip_port_afi(server)
        connection = await create_conn(host, port, request_timeout_ms=int(1000 * TIMEOUT_SECONDS), **options)
        try:
            metadata = await connection.send(MetadataRequest([]))
        finally:
            connection.close()
    except NoToken as error:
        raise CannotStart(error.args[0]) from error
    except (OSError, KafkaError, EOFError) as error:
        cause = advice(error, trust="VECHE_KAFKA_CA") or _refusal(settings, error)
        raise CannotStart(f"{server} ({named_by}): {cause}") from error
    except (ValueError, OverflowError) as error:
        raise CannotStart(f"{server} ({named_by}) is not like host:port.") from error
    if settings.uses_tokens and not metadata.brokers:
        raise CannotStart(f"{server} ({named_by}): {TOKEN_REFUSED}")
    return {f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for _, host, port, *_ in metadata.brokers}


def _refusal(settings: Settings, error: Exception) -> str:
    about_login = "sasl" in f"{type(error).__name__} {error}".lower()
    if about_login and settings.uses_tokens:
        return f"The login with a token failed: {error}"
    if about_login and settings.kafka_username:
        return f"The login failed. Check VECHE_KAFKA_USERNAME, _PASSWORD and _MECHANISM ({settings.kafka_mechanism})."
    return (
        f"The broker hung up on {settings.connection()['security_protocol']}. Check whether this listener wants TLS "
        "(VECHE_KAFKA_TLS), a client certificate (VECHE_KAFKA_CERT) or a login (VECHE_KAFKA_USERNAME)."
    )
