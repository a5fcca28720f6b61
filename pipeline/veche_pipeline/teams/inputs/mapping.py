"""One input of a team: from a decoded event to a task, or to the facts of a row. Nothing here stores."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from veche_ontology import Ontology
from veche_pipeline.core.names import check_name
from veche_pipeline.formats.decoding import Decoder, Headers
from veche_pipeline.formats.registry import Registry
from veche_pipeline.formats.unreadable import kind_of
from veche_pipeline.teams.inputs.config import EventField, InputConfig
from veche_pipeline.teams.inputs.facts import MISSING, FactMapping, mapping_faults, text_at
from veche_pipeline.teams.inputs.individuals import individual_for
from veche_pipeline.teams.inputs.paths import compile_path
from veche_pipeline.teams.inputs.values import as_text
from veche_pipeline.teams.yaml_file import Location
from veche_schemas.errors import Invalid
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Document, Task

_TEXT_FIELDS = ("user", "project", "session", "question", "follows")


class InvalidEvent(Invalid):
    """The event does not fit its input, and `error.field` is the path. `tenant` and `id` are empty if unknown."""

    def __init__(self, cause: Invalid, *, tenant: str = "", id_: str = "") -> None:
        super().__init__(cause.error.message, field=cause.error.field)
        self.tenant, self.id = tenant, id_


class EventKey(NamedTuple):
    tenant: str
    id: str


class MappedRow(NamedTuple):
    tenant: str
    id: str
    user: str
    project: str
    facts: Sequence[Fact]
    owner: str
    # The individual that the facts are about.
    subject: str


class Input:
    """Compiled once for each version of a team, from a config in which `input_faults` finds nothing."""

    def __init__(self, name: str, config: InputConfig, ontology: Ontology, files: Mapping[str, bytes]) -> None:
        self.name = name
        self.config = config
        self.decoder = Decoder(config.format, files, config.schema_file, config.message, config.framed)
        self._vocabulary = ontology.vocabulary
        self._id = compile_path(config.id)
        self._tenant = (compile_path(config.tenant_from), config.tenant_from) if config.tenant_from else None
        self._facts = FactMapping(config.of_class, config.facts, ontology)
        fields: dict[str, EventField | None] = {key: getattr(config, key) for key in _TEXT_FIELDS}
        self._texts = [(key, compile_path(field.path), field) for key, field in fields.items() if field]

    async def decode(self, value: bytes | None, headers: Headers = (), registry: Registry | None = None) -> object:
        """The event in a message. Raises Invalid, or Unavailable while the registry is away."""
        return await self.decoder.decode(value, headers, registry)

    def key(self, event: object) -> EventKey:
        """Needs no other field, so it also serves a deleted row. Raises InvalidEvent."""
        id_ = ""
        try:
            if not isinstance(event, dict):
                raise Invalid(f"an event is an object, and this is {kind_of(event)}")
            check_name(found := self.config.prefix + text_at(self._id, self.config.id, event), self.config.id)
            id_ = found
            if not self._tenant:
                return EventKey(self.config.tenant, id_)
            check_name(tenant := text_at(*self._tenant, event), self._tenant[1])
        except Invalid as invalid:
            raise InvalidEvent(invalid, tenant=self.config.tenant, id_=id_) from None
        return EventKey(tenant, id_)

    def task(self, event: object) -> Task:
        """Its `origin` names this input, and the caller adds where the event was. Raises InvalidEvent."""
        tenant, id_ = self.key(event)
        task = Task(tenant=tenant, id=id_)
        task.origin.input = self.name
        try:
            self._fill(task, event)
        except Invalid as invalid:
            raise InvalidEvent(invalid, tenant=tenant, id_=id_) from None
        return task

    def row(self, event: object) -> MappedRow:
        """For an input into memory. Raises InvalidEvent."""
        task = self.task(event)
        owner = ""
        try:
            if field := self.config.owner:
                owner = text_at(compile_path(field.path), field.path, event, optional=field.optional)
                check_name(owner := owner and field.prefix + owner, field.path)
        except Invalid as invalid:
            raise InvalidEvent(invalid, tenant=task.tenant, id_=task.id) from None
        return MappedRow(task.tenant, task.id, task.user, task.project, task.facts, owner, task.about or task.id)

    def _fill(self, task: Task, event: object) -> None:
        config = self.config
        try:
            subject = individual_for(task.id, self._vocabulary)
        except ValueError as error:
            raise Invalid(str(error), field=config.id) from None
        if subject != task.id:
            task.about = subject
        self._facts.write(task.facts, subject, event)
        for key, find, field in self._texts:
            text = text_at(find, field.path, event, optional=field.optional)
            text = text and field.prefix + text
            if key != "question":
                check_name(text, field.path)
            setattr(task, key, text)
        for field in config.documents:
            task.documents.extend(_documents(field, event))
        if config.type:
            task.type = config.type
        if config.ask:
            task.ask.extend(config.ask)


def _documents(field: EventField, event: object) -> list[Document]:
    """An event cannot claim a source, so its documents have the least trust."""
    try:
        found = compile_path(field.path)(event)
        items = found if isinstance(found, list) else [found]
        if None in items and not field.optional:
            raise Invalid(MISSING)
        return [_document(item) for item in items if item is not None]
    except (Invalid, ValueError) as error:
        raise Invalid(error.error.message if isinstance(error, Invalid) else str(error), field=field.path) from None


def _document(item: object) -> Document:
    if not isinstance(item, dict):
        return Document(text=as_text(item))
    if item.get("text") is None:
        raise Invalid("a document that is an object needs `text`")
    return Document(title=as_text(item.get("title") or ""), text=as_text(item["text"]))


def input_faults(config: InputConfig, ontology: Ontology) -> Iterator[tuple[Location, str]]:
    yield from mapping_faults(config.of_class, config.facts, ontology)
    for key in ("tenant", "type"):
        try:
            check_name(getattr(config, key), key)
        except Invalid as invalid:
            yield (key,), f"it {invalid.error.message}."
    for at, ask in enumerate(config.ask):
        try:
            ontology.validate_asks([ask])
        except Invalid as invalid:
            yield ("ask", at), invalid.error.message
