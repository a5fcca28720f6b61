import pytest
import uvloop
from aiokafka.conn import create_conn
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.metadata import MetadataRequest

from veche_schemas.broken_sockets import survive_broken_sockets


def test_writing_to_a_socket_that_just_closed_is_an_error_that_aiokafka_recovers_from(kafka):
    async def write_after_a_reset():
        host, port = kafka.split(":")
        connection = await create_conn(host, int(port))
        connection._writer.transport.abort()
        await connection.send(MetadataRequest([]))

    survive_broken_sockets()
    with pytest.raises(KafkaConnectionError, match="is broken"):
        uvloop.run(write_after_a_reset())
