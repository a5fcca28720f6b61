"""The reply to an event: its result, in its input's format, with its key and headers."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from veche_consumers.kafka.fitting import fit
from veche_consumers.kafka.headers import headers_for, size_of, without_credentials
from veche_consumers.kafka.input_names import InputName
from veche_consumers.runtime import Runtime
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.teams.input_replies import ReplyEncoder
from veche_pipeline.teams.team import Team
from veche_schemas.producer import Outgoing
from veche_schemas.topics import DIGEST_HEADER, TRACE_HEADER
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.return_address_pb2 import ReturnAddress

CLOUDEVENT_TYPE = "dev.veche.v1.Result"

_LEAST_RESULT_BYTES = 2000


class Reply(NamedTuple):
    address: ReturnAddress
    result: bytes
    digest: bytes | None


class Replies:
    def __init__(self, runtime: Runtime) -> None:
        self._teams, self._limit = runtime.teams, runtime.settings.largest_value
        self._encoder = ReplyEncoder(runtime.registry)

    @staticmethod
    def owed(dispatch: Dispatch) -> Sequence[Reply]:
        """To the event's sender, and to the sender of the case that the task decides, if that reads another topic."""
        if dispatch.result is None or (own := dispatch.return_address) is None:
            return ()
        replies = [Reply(own, dispatch.result, dispatch.digest)] if own.topic else []
        if own.case.topic not in ("", own.topic):
            replies.append(Reply(own.case, dispatch.result, dispatch.digest))
        return replies

    async def address_on(self, topic: str) -> ReturnAddress | None:
        """For an erased task, of whose address only the topic is left. None if no input replies there any more."""
        for team in (await self._teams.active()).values():
            for name, config in team.config.inputs.items():
                if config.results == topic:
                    return ReturnAddress(topic=topic, input=name, team=team.served_as, team_version=team.version)
        return None

    async def message(self, reply: Reply) -> Outgoing:
        """The same reply always gives the same message.

        Raises Unavailable while a registry is needed and away, and Invalid if it refuses the team's schema.
        """
        address, result = reply.address, Result.FromString(reply.result)
        team = await self._writer_of(result, address)
        input_, echoed = team.inputs[address.input], headers_for(address)
        # Without a key, the replies about one task would not stay in order, and a compacted topic would refuse them.
        key = address.key if address.HasField("key") else result.task_id.encode()
        room = self._limit - len(key) - size_of(echoed)
        value, headers = await self._encoder.encode(team, input_, result)
        while len(value) > room and (size := result.ByteSize()) > _LEAST_RESULT_BYTES:
            fit(result, max(_LEAST_RESULT_BYTES, int(0.9 * size * room / len(value))))
            value, headers = await self._encoder.encode(team, input_, result)
        ours = {**dict(headers), DIGEST_HEADER: reply.digest, TRACE_HEADER: address.traceparent.encode()}
        if input_.config.format == "cloudevents":
            ours |= _as_cloudevent(address, result.task_id, reply.result)
        return Outgoing(address.topic, value, key, ours, echoed=echoed)

    async def _writer_of(self, result: Result, address: ReturnAddress) -> Team:
        """A follower may have been decided by a later version, which knows the types of its output."""
        if result.team_version not in ("", address.team_version):
            later = await self._teams.get(result.team_version, address.team)
            if (config := later.config.inputs.get(address.input)) and config.results == address.topic:
                return later
        return await self._teams.get(address.team_version, address.team)


def undelivered(reply: Reply, cause: str, limit: int) -> DeadLetter:
    """It holds the Result itself, so that it can be written anew once the cause is fixed."""
    address, result = reply.address, Result.FromString(reply.result)
    letter = DeadLetter(
        topic=address.topic, cause=cause, undelivered=True, tenant=result.tenant, task_id=result.task_id
    )
    letter.role, letter.team, letter.input = str(InputName(address.team, address.input)), address.team, address.input
    letter.sent_at.GetCurrentTime()
    letter.headers.extend(without_credentials(headers_for(address)))
    if address.HasField("key"):
        letter.key = address.key
    letter.value = fit(result, limit - letter.ByteSize())
    return letter


def _as_cloudevent(address: ReturnAddress, task_id: str, result: bytes) -> dict[str, bytes]:
    """Binary mode. Readers drop an event whose source and id they have seen, so copies share an id and no others do."""
    identity = hashlib.sha256(result + b"".join(value or b"" for _, value in headers_for(address)))
    attributes = {
        "specversion": "1.0",
        "id": identity.hexdigest()[:32],
        "source": f"/veche/teams/{address.team}/inputs/{address.input}",
        "type": CLOUDEVENT_TYPE,
        "subject": task_id,
    }
    return {f"ce_{name}": value.encode() for name, value in attributes.items()}
