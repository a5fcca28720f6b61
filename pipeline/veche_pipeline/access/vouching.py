"""How the API tells a worker who sent a message, in a header that no other producer on the topic can write.

The actor travels beside the message and not in it, so the same task from another key is still the same task.
"""

import hmac
from collections.abc import Iterable

from google.protobuf.message import Message

from veche_pipeline.access.sql import SQL
from veche_pipeline.database.pool import Pool

HEADER = "veche-actor"


class Vouchers:
    """The secret is in the database, which the API and the workers share and other producers do not."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def headers(self, actor: str, message: Message) -> dict[str, bytes]:
        """The message must not change before it is sent."""
        return {HEADER: self._seal(actor.encode(), message.SerializeToString()) + b" " + actor.encode()}

    def actor_in(self, headers: Iterable[tuple[str, bytes | None]], value: bytes) -> str:
        """Empty unless the API vouches for this very message."""
        seal, _, actor = (dict(headers).get(HEADER) or b"").partition(b" ")
        return actor.decode() if actor and hmac.compare_digest(seal, self._seal(actor, value)) else ""

    def _seal(self, actor: bytes, value: bytes) -> bytes:
        return hmac.digest(self._secret, b"%d %b%b" % (len(actor), actor, value), "sha256").hex().encode()


async def load_vouchers(pool: Pool) -> Vouchers:
    return Vouchers(await pool.fetchval(SQL["voucher_secret"]))
