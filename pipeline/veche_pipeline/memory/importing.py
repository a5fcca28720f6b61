"""Brings a document into memory, for the command line and the API alike."""

import asyncio
import math
import secrets
import uuid
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from veche_pipeline.database.pool import Pool
from veche_pipeline.documents.excerpts import excerpts_of
from veche_pipeline.documents.formats.converted import Converted
from veche_pipeline.memory.earlier_imports import decided_by_people, earlier_copies, without_rejected
from veche_pipeline.memory.store.log import is_open
from veche_pipeline.memory.store.passages import passages_of_document, passages_under, thread_name
from veche_pipeline.memory.store.sameness import normal_form
from veche_pipeline.memory.write.admission import check_origin
from veche_pipeline.memory.write.editions import MOST_PASSAGES, is_live, require_authority
from veche_pipeline.memory.write.write_policy import ACTIVE, PENDING
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.errors import Invalid
from veche_schemas.v1.api_pb2 import DocumentReceipt
from veche_schemas.v1.memory_command_pb2 import AddMemories, Edition, MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import SENSITIVITY_UNSPECIFIED, Memory, PassageOrigin, Receipt, Source

_MOST_IN_A_COMMAND = 1000
_BYTES_IN_AN_EDITION = 40  # For a passage's id with a user's prefix, its page, and its share of the rest.


@dataclass
class Importer:
    """Adds documents to one scope. `template` gives the scope, kind and source of their passages."""

    pool: Pool
    # Carries out a command, and raises Failure if it failed.
    execute: Callable[[MemoryCommand], Awaitable[MemoryEvent]]
    template: Memory
    authority: Source.ValueType
    policy: MemoryPolicy
    message_bytes: int | None = None  # The largest command, if commands travel through Kafka.
    _by_file: dict[str, list[Memory]] | None = field(default=None, init=False)

    async def add(self, content: Converted, *, name: str, reference: str, edition: str = "") -> DocumentReceipt:
        """The earlier edition stays in force until every new passage is stored. Repeating it is safe.

        `reference` says where the file can be checked. Without an `edition` they are numbered. Raises Failure.
        """
        check_origin(PassageOrigin(document=name, edition=edition), "")
        earlier = await passages_of_document(self.pool, self.template, name)
        copies = earlier_copies(await self._files(), content.text, name=name, reference=reference)
        copies.pop(name, None)
        inherited = [passage for passages in copies.values() for passage in passages]
        require_authority(filter(is_live, [*earlier, *inherited]), self.authority, self.policy)
        passages = await asyncio.to_thread(self._passages, content.text, name, reference, [*earlier, *inherited])
        known = {_likeness(passage): passage for passage in decided_by_people([*earlier, *inherited])}
        known |= {_likeness(passage): passage for passage in earlier if self._can_stay(passage)}
        new = [passage for passage in passages if _likeness(passage) not in known]
        staying = {known[key].id for key in map(_likeness, passages) if key in known}
        left_out = [passage for passage in earlier if is_live(passage) and passage.id not in staying]

        label = edition or _next_edition(earlier, is_changed=bool(new or left_out))
        written = iter(await self._write(new, label))
        receipts = [_unchanged(known[key]) if key in known else next(written) for key in map(_likeness, passages)]
        receipt = DocumentReceipt(
            name=name, receipts=receipts, unchanged=len(staying), unread_pages=content.unread_pages
        )
        pages = {
            each.id: p.origin.page
            for each, p in zip(receipts, passages, strict=True)
            if each.status in (ACTIVE, PENDING)
        }
        if any(each.HasField("error") for each in receipts) or (new and not pages):
            return receipt
        await self._put_in_force(name, label, pages)
        receipt.edition, receipt.withdrawn = label, len(left_out) + await self._withdraw(copies)
        return receipt

    async def withdraw_missing(self, prefix: str, present: Collection[str]) -> int:
        """Withdraws the documents of a folder that it no longer holds, and counts their passages."""
        stored = await passages_under(self.pool, self.template, prefix)
        return await self._withdraw({name: passages for name, passages in stored.items() if name not in present})

    async def _withdraw(self, documents: dict[str, list[Memory]]) -> int:
        counts = {name: sum(map(is_live, passages)) for name, passages in documents.items()}
        for name in filter(counts.get, counts):
            await self._put_in_force(name, "", {})
        return sum(counts.values())

    def _can_stay(self, passage: Memory) -> bool:
        """Declaring another sensitivity writes the passages anew."""
        is_as_declared = self.template.sensitivity in (
            SENSITIVITY_UNSPECIFIED,
            passage.raised_from or passage.sensitivity,
        )
        return is_live(passage) and bool(passage.origin.document) and is_as_declared

    async def _files(self) -> dict[str, list[Memory]]:
        if self._by_file is None:
            self._by_file = await passages_under(self.pool, self.template, "file://")
        return self._by_file

    def _passages(self, text: str, name: str, reference: str, earlier: Sequence[Memory]) -> list[Memory]:
        passages: dict[str, Memory] = {}
        for excerpt in without_rejected(excerpts_of(text), earlier):
            origin = PassageOrigin(document=name, page=excerpt.page)
            passage = Memory(text=excerpt.text, source_ref=reference, thread=thread_name(name), origin=origin)
            passage.MergeFrom(self.template)
            passages.setdefault(normal_form(passage.text), passage)
            if len(passages) > MOST_PASSAGES:
                raise Invalid(f"has more than {MOST_PASSAGES:,} passages. Split it.")
        # One message lists them all, so that the edition comes into force at once.
        if self.message_bytes and len(passages) > (most := self.message_bytes // _BYTES_IN_AN_EDITION):
            raise Invalid(
                f"has {len(passages):,} passages, and one Kafka message can list {most:,}. "
                "Split it, or add it with `veche memory add`."
            )
        return list(passages.values())

    async def _write(self, passages: Sequence[Memory], label: str) -> list[Receipt]:
        for passage in passages:
            passage.id, passage.origin.edition = secrets.token_hex(6), label
        receipts: list[Receipt] = []
        for batch in _batches(passages, self.message_bytes or math.inf):
            receipts += (await self._execute(MemoryCommand(add=AddMemories(memories=batch)))).receipts
        return receipts

    async def _put_in_force(self, name: str, label: str, pages: dict[str, int]) -> None:
        edition = Edition(document=name, label=label, source=self.authority, ids=pages, pages=pages.values())
        edition.user, edition.project = self.template.user, self.template.project
        await self._execute(MemoryCommand(edition=edition))

    async def _execute(self, command: MemoryCommand) -> MemoryEvent:
        command.id, command.tenant = uuid.uuid4().hex, self.template.tenant
        return await self.execute(command)


def _likeness(passage: Memory) -> tuple[str, int, int]:
    return passage.text, passage.kind, passage.source


def _unchanged(passage: Memory) -> Receipt:
    reason = "It is unchanged." if is_open(passage) else "A person retracted or corrected it, and that stands."
    return Receipt(id=passage.id, status=passage.status, reason=reason)


def _next_edition(earlier: Sequence[Memory], *, is_changed: bool) -> str:
    labels = [passage.origin.edition for passage in earlier]
    if not is_changed and (in_force := [passage.origin.edition for passage in earlier if is_live(passage)]):
        return in_force[-1]
    return str(1 + max((int(label) for label in labels if label.isdecimal()), default=int(bool(earlier))))


def _batches(passages: Sequence[Memory], most_bytes: float) -> Iterator[list[Memory]]:
    """Half the room is left for the ids' prefixes, and for an answer that is longer than short passages are."""
    batch: list[Memory] = []
    size = 0
    for passage in passages:
        if batch and (len(batch) == _MOST_IN_A_COMMAND or 2 * (size + passage.ByteSize()) > most_bytes):
            yield batch
            batch, size = [], 0
        batch.append(passage)
        size += passage.ByteSize()
    yield from [batch] if batch else []
