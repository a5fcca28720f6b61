"""Makes one task of a follower and the task that it follows. What the follower only repeats counts once."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from veche_ontology import Ontology
from veche_ontology.corrections import corrected
from veche_ontology.probes import individual_called
from veche_pipeline.core.callers import as_sent
from veche_pipeline.roles.redaction import without_secrets
from veche_pipeline.roles.rules.deciding import renamed
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_pb2 import SOURCE_WEB
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Document, Task


class OwnDocuments(NamedTuple):
    """By id."""

    new: Sequence[str]
    singled_out: Sequence[str]  # Repeated, where others of the case were not.


class JoinedTask(NamedTuple):
    task: Task
    subject: str
    documents: OwnDocuments


def join(earlier: Task, follower: Task, subject: str, ontology: Ontology) -> JoinedTask:
    """The follower's facts and asks come first, so that errors and conclusions keep the positions that it sent."""
    task = Task()
    task.CopyFrom(follower)
    task.user, task.project, task.session = earlier.user, earlier.project, earlier.session
    task.question = follower.question if follower.question.strip() else earlier.question
    task.type, task.route = follower.type or earlier.type, follower.route or earlier.route
    documents = _join_documents(task, earlier.documents, follower.documents)
    own_name = _own_name(task, subject, ontology)
    if own_name and _describes_anew(follower, own_name, earlier, subject, ontology):
        task.ask.extend(() if follower.ask else earlier.ask)
        return JoinedTask(task, own_name, documents)
    own = renamed(follower.facts, own_name or subject, subject)
    del task.facts[:]
    task.facts.extend([*own, *_inherited_facts(earlier.facts, own, ontology)])
    asked = set(map(without_secrets, follower.ask))
    task.ask.extend(ask for ask in earlier.ask if without_secrets(ask) not in asked)
    return JoinedTask(task, subject, documents)


def _join_documents(task: Task, earlier: Sequence[Document], own: Sequence[Document]) -> OwnDocuments:
    """A document takes the place of the one with its id, or else of one with its content."""
    documents = {document.id: document for document in earlier}
    unrepeated: dict[object, list[str]] = {}
    for document in earlier if own else ():
        unrepeated.setdefault(_content(document), []).append(document.id)
    taken = {*documents, *(document.id for document in own)}
    free = (name for n in itertools.count(1) if (name := f"d{n}") not in taken)
    new, repeated = list[str](), list[str]()
    for document in own:
        same = names.pop(0) if (names := unrepeated.get(_content(document))) else ""
        name = document.id or same or next(free)
        documents[name] = Document(id=name, title=document.title, text=document.text, source=document.source)
        (repeated if same else new).append(name)
    del task.documents[:]
    task.documents.extend(documents.values())
    return OwnDocuments(new, repeated if len(repeated) < len(earlier) else ())


def _content(document: Document) -> tuple[str, str, int]:
    return without_secrets(document.title), without_secrets(document.text), document.source or SOURCE_WEB


def _own_name(follower: Task, subject: str, ontology: Ontology) -> str:
    """The follower's id, if its facts call the case by that and never by the name that it had."""
    vocabulary, facts = ontology.vocabulary, follower.facts
    spellings = {*(fact.subject for fact in facts), *(fact.object for fact in facts if fact.predicate != "a")}
    named = {individual_called(spelling, vocabulary) for spelling in spellings}
    if individual_called(subject, vocabulary) in named:
        return ""
    ids = (follower.about,) if follower.about else (as_sent(follower, follower.id), follower.id)
    return next((name for name in ids if individual_called(name, vocabulary) in named), "")


def _describes_anew(follower: Task, own_name: str, earlier: Task, subject: str, ontology: Ontology) -> bool:
    """Whether it says under its own id all that was said of the case. Joined, the two would count each part twice."""

    def said_of(name: str, facts: Sequence[Fact]) -> set[str]:
        individual = individual_called(name, ontology.vocabulary)
        return {fact[0] for fact in ontology.reader.read_valid(facts).triples if individual in fact[1:]}

    before = said_of(subject, earlier.facts)
    return (bool(before) or not earlier.facts) and before <= said_of(own_name, follower.facts)


def _inherited_facts(earlier: Sequence[Fact], own: Sequence[Fact], ontology: Ontology) -> list[Fact]:
    stated = ontology.reader.read(own)
    # Secrets are not stored, so a repeated one is known only by all that is repeated with it.
    if len(own) >= len(earlier) and _as_stored(earlier) <= _as_stored(own):
        return []
    restated = {(fact.subject, fact.predicate) for fact in own}
    inherited = []
    for fact in earlier:
        try:
            (triple,) = ontology.reader.read([fact])
        except Invalid as invalid:
            if (fact.subject, fact.predicate) in restated:
                continue
            problem = f"names a task with a fact that the team in force cannot read: {invalid.error.message}"
            raise Invalid(problem, field="follows") from None
        inherited.append((triple, fact))
    dropped = corrected([triple for triple, _ in inherited], stated, ontology.closure).union(stated)
    return [fact for triple, fact in inherited if triple not in dropped]


def _as_stored(facts: Iterable[Fact]) -> Counter[tuple[str, ...]]:
    return Counter(
        (fact.subject, fact.predicate, fact.object, without_secrets(fact.value.string_value) or str(fact.value))
        for fact in facts
    )
