"""What the ledger has stored and a transport is to publish."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from veche_pipeline.flow.return_addresses import address_of_repeat
from veche_pipeline.ledger.further_senders import FurtherSender
from veche_pipeline.ledger.steps import Finished
from veche_pipeline.ledger.tasks import StoredTask
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.envelope_pb2 import Envelope
from veche_schemas.v1.return_address_pb2 import ReturnAddress


@dataclass(frozen=True)
class Dispatch:
    """Publishing it twice is harmless. The message that caused it is settled only once all of it is published."""

    tenant: str
    task_id: str
    reply_topic: str = ""
    digest: bytes | None = None
    envelopes: Sequence[Envelope] = ()
    critique: Critique | None = None
    result: bytes | None = None
    # The message had been handled before, and this repeats or continues what came of it.
    resumed: bool = False
    # Why the message that caused this belongs among the dead letters. Empty when it does not.
    fault: str = ""
    return_address: ReturnAddress | None = None
    # The result turns the task away, and is not stored.
    rejected: bool = False

    @classmethod
    def of_step(cls, cause: Envelope, step: Finished, *, fault: str = "") -> Self:
        critique = step.outcome.critique if step.outcome.HasField("critique") else None
        about = cause.tenant, cause.task_id, step.reply_topic, step.digest
        return cls(
            *about,
            envelopes=step.due,
            critique=critique,
            result=step.result,
            fault=fault,
            return_address=step.return_address,
        )

    @classmethod
    def of_result(cls, task: StoredTask) -> Self:
        return cls(
            task.tenant,
            task.id,
            task.reply_topic,
            task.digest,
            result=task.result,
            return_address=task.brief.return_address,
        )

    def for_further(self, sender: FurtherSender) -> Self:
        """The same result, for another sender of its task."""
        address = address_of_repeat(sender.address, self.return_address or ReturnAddress())
        return replace(self, reply_topic=sender.reply_topic, return_address=address)
