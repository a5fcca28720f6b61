"""Lets aiokafka survive a broken connection on uvloop.

aiokafka expects an OSError when it writes to a socket that has just closed. uvloop raises RuntimeError, which ends
aiokafka's background tasks for good, so a broker's crash could leave a consumer or a producer dead.
"""

from functools import cache
from typing import Any

from aiokafka.conn import AIOKafkaConnection, CloseReason
from aiokafka.errors import KafkaConnectionError


@cache
def survive_broken_sockets() -> None:
    """Takes effect once, for every aiokafka client of this process."""
    send = AIOKafkaConnection.send

    def send_or_reconnect(connection: Any, *arguments: Any, **options: Any) -> Any:
        if connection._writer is not None and connection._writer.is_closing():
            connection.close(reason=CloseReason.CONNECTION_BROKEN)
            raise KafkaConnectionError(f"The connection to {connection.host}:{connection.port} is broken")
        return send(connection, *arguments, **options)

    AIOKafkaConnection.send = send_or_reconnect
