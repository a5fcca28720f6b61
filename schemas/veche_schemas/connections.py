"""aiokafka's clients as Veche needs them. Only these subclasses differ, so the host process's own clients do not.

aiokafka expects an OSError when it writes to a socket that has just closed. uvloop raises RuntimeError, which ends
aiokafka's background tasks for good, so a broker's crash could leave a consumer or a producer dead.

It also takes a refused token for a login. The refusal shows only in the next answer, which then names no brokers.
"""

import logging
from typing import Any

from aiokafka import AIOKafkaClient, AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.client import ConnectionGroup
from aiokafka.conn import CloseReason
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.metadata import MetadataRequest

from veche_schemas.errors import CannotStart
from veche_schemas.tokens import NoToken

# How soon a consumer notices that its topics have more partitions.
_METADATA_SECONDS = 3

TOKEN_REFUSED = "Kafka refused the token. Check its issuer, audience, scope and expiry."

log = logging.getLogger(__name__)


class _Reconnecting(AIOKafkaClient):  # type: ignore[misc]
    async def bootstrap(self) -> None:
        try:
            if tokens := self._sasl_oauth_token_provider:
                await tokens.token()  # aiokafka would only log why there is none.
        except NoToken as error:
            raise CannotStart(error.args[0]) from error
        try:
            await super().bootstrap()
        except RuntimeError as error:
            raise KafkaConnectionError(f"The broker hung up: {error}") from error
        if tokens and not self.cluster.brokers():
            raise CannotStart(TOKEN_REFUSED)

    async def _get_conn(self, node_id: Any, *, group: Any = ConnectionGroup.DEFAULT, no_hint: bool = False) -> Any:
        known = self._conns.get((node_id, group))
        if known and known._writer is not None and known._writer.is_closing():
            known.close(reason=CloseReason.CONNECTION_BROKEN)
        try:
            connection = await super()._get_conn(node_id, group=group, no_hint=no_hint)
            if connection in (known, None) or not self._sasl_oauth_token_provider:
                return connection
            if (await connection.send(MetadataRequest([]))).brokers:
                return connection
            log.warning(TOKEN_REFUSED)
            connection.close(reason=CloseReason.AUTH_FAILURE)
        except (RuntimeError, TimeoutError, KafkaConnectionError) as error:
            log.warning("broker %s hung up while connecting: %s", node_id, error)
        return None


# aiokafka builds its inner client itself and takes no factory, so each of these changes the class of its own.
class Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    def __init__(self, *topics: str, **options: Any) -> None:
        super().__init__(*topics, **options, metadata_max_age_ms=1000 * _METADATA_SECONDS)
        self._client.__class__ = _Reconnecting


class Producer(AIOKafkaProducer):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.client.__class__ = _Reconnecting


class Admin(AIOKafkaAdminClient):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._client.__class__ = _Reconnecting
