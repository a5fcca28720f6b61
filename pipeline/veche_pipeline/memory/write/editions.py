"""Puts one edition of a document in force, in one transaction."""

from collections.abc import Iterable

from veche_pipeline.core.callers import Forbidden
from veche_pipeline.core.names import check_name
from veche_pipeline.core.trust import may_claim
from veche_pipeline.memory.store.log import Edit, is_open
from veche_pipeline.memory.store.passages import entries_of_document
from veche_pipeline.memory.store.reasons import stored_reason
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.admission import check_origin
from veche_pipeline.memory.write.write_policy import ACTIVE, PENDING
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_command_pb2 import Edition, MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_SUPERSEDED, SOURCE_OPERATOR, Memory, PassageOrigin, Source

MOST_PASSAGES = 50_000


async def put_in_force(edit: Edit, command: MemoryCommand, policy: MemoryPolicy) -> MemoryEvent:
    """A passage that stays keeps its id, and so its review and its feedback. Raises Failure, before any change."""
    edition = command.edition
    _check(edition)
    scope = Memory(tenant=command.tenant, user=edition.user, project=edition.project)
    entries = [entry for entry in await entries_of_document(edit, scope, edition.document) if is_live(entry.memory)]
    pages = dict(zip(edition.ids, edition.pages, strict=True))
    require_authority([entry.memory for entry in entries], edition.source, policy)
    if not pages.keys() <= {entry.memory.id for entry in entries}:
        message = "names a passage that the document does not have. If another edition came meanwhile, add it again"
        raise Invalid(message, field="edition.ids")
    for entry in entries:
        memory, origin = entry.memory, entry.memory.origin
        if memory.id not in pages:
            why = "Its document no longer says this."
            edit.retire(entry, MEMORY_STATUS_SUPERSEDED, why, actor=command.actor, note=command.note)
        elif (origin.edition, origin.page) != (edition.label, pages[memory.id]):
            origin.edition, origin.page = edition.label, pages[memory.id]
            # A reviewer must still see why a pending passage waits.
            waiting = stored_reason(memory.standing.reason, memory.standing.mentions)
            reason = waiting if memory.status == PENDING else "The next edition of its document has it too."
            edit.record(entry, memory.status, reason, actor=command.actor, note=command.note)
    return MemoryEvent()


def is_live(passage: Memory) -> bool:
    """Whether an edition decides about it. A person's correction of a passage is theirs, not the document's."""
    return is_open(passage) and not passage.standing.version_of


def require_authority(passages: Iterable[Memory], source: Source.ValueType, policy: MemoryPolicy) -> None:
    """A shared name must not let someone withdraw what they could not have written. Raises Forbidden."""
    for passage in () if source == SOURCE_OPERATOR else passages:
        theirs = Memory(kind=passage.kind, user=passage.user, text=passage.text, source=source, source_ref="document")
        needs_no_review = passage.status == PENDING or write_policy.judge(theirs, policy).status == ACTIVE
        if not (may_claim(source, passage.source) and needs_no_review):
            raise Forbidden("Only an operator may replace this document. Give yours another name.", field="name")


def _check(edition: Edition) -> None:
    check_origin(PassageOrigin(document=edition.document, edition=edition.label), "edition")
    for field in ("user", "project"):
        check_name(getattr(edition, field), f"edition.{field}")
    if edition.source not in Source.values()[1:]:
        raise Invalid("is required", field="edition.source")
    if len(edition.ids) != len(edition.pages) or len(edition.ids) > MOST_PASSAGES:
        raise Invalid(f"must be as many as the pages, and at most {MOST_PASSAGES:,}", field="edition.ids")
    if reason := write_policy.secret_in(Memory(text=edition.label)):
        raise Invalid(reason, field="edition.label")
