"""Makes the memory that holds one version of a row, and holds it to the ontology and the write policy."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from veche_ontology.language.rules import Triple, statement
from veche_ontology.language.values import Term, plain
from veche_pipeline.memory.rules.translation import note_iris
from veche_pipeline.memory.store.reasons import as_reason
from veche_pipeline.memory.store.scopes import input_digest, short_digest
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.admission import LONGEST_TEXT, MOST_ITEMS
from veche_pipeline.teams.inputs.individuals import individual_for
from veche_pipeline.text.sensitive.personal import is_personal
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN
from veche_schemas.v1.memory_pb2 import KIND_FACT, SENSITIVITY_PERSONAL, SOURCE_TOOL, Memory, Sensitivity
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_pipeline.teams.inputs.mapping import Input, MappedRow
    from veche_pipeline.teams.team import Team


class RowVersions:
    """What it makes has no id, reference or time yet, so that equal rows give equal memories."""

    def __init__(self, team: Team, mapping: Input) -> None:
        self._team = team
        self._properties = tuple(mapping.config.facts)
        self.name = mapping.name
        self.input_digest = input_digest(team.served_as, mapping.name)
        shared = Memory(kind=KIND_FACT, source=SOURCE_TOOL, author=self.name, team=team.served_as)
        shared.sensitivity = Sensitivity.Value(f"SENSITIVITY_{mapping.config.sensitivity.upper()}")
        shared.source_ref = shared.row.input = self.name
        self._shared = shared.SerializeToString()

    def digest_of(self, id_: str) -> int:
        """To the rules, both of Unicode's spellings of `é` name one individual, so they name one row."""
        return short_digest(self._team.served_as, self.name, unicodedata.normalize("NFC", id_))

    def subject_of(self, id_: str) -> str:
        """Raises Invalid."""
        try:
            return individual_for(id_, self._team.ontology.vocabulary)
        except ValueError as error:
            raise Invalid(str(error)) from None

    def draft(self, row: MappedRow) -> Memory:
        """Raises Invalid."""
        if len(row.facts) > MOST_ITEMS:
            raise Invalid(f"the row gives {len(row.facts):,} facts, and the limit is {MOST_ITEMS:,}")
        memory = self._blank(row.tenant, self.digest_of(row.id), row.user, row.project, row.owner)
        self._state(memory, row.facts)
        return memory

    def admitted(self, memory: Memory) -> Memory:
        """Raises Failure if the write policy does not let it be stored at once."""
        verdict = write_policy.judge(memory, self._team.config.memory)
        if verdict.status != write_policy.ACTIVE:
            waits = " A row cannot wait, since tasks would go on without it." * (verdict.status == write_policy.PENDING)
            raise Failure(ERROR_CODE_FORBIDDEN, as_reason(verdict.reason).text + waits)
        return memory

    def completed(self, memory: Memory, subject: str, unchanged: Sequence[str], earlier: Memory | None) -> Memory:
        """With the `unchanged` properties as the earlier version has them. Without one they are not known."""
        carried = _facts_under(earlier, subject, unchanged) if earlier else _unknown(subject, unchanged)
        facts = [*memory.facts, *carried]
        if earlier and {*map(Fact.SerializeToString, facts)} == {*map(Fact.SerializeToString, earlier.facts)}:
            facts = list(earlier.facts)
        return self._like(memory, facts)

    def unknown(
        self, tenant: str, digest: int, subject: str, *, known: Memory | None, earlier: Memory | None
    ) -> Memory | None:
        """Stands in for a row that was not stored. None if even the row's name is a secret."""
        scope = known or earlier or self._blank(tenant, digest, "", "", "")
        classes = [fact for fact in (known.facts if known else ()) if fact.predicate == "a" and fact.subject == subject]
        memory = self._like(scope, [*classes, *_unknown(subject, self._properties)])
        return None if write_policy.secret_in(memory) else memory

    def _like(self, other: Memory, facts: Sequence[Fact]) -> Memory:
        memory = self._blank(other.tenant, other.row.digest, other.user, other.project, other.row.owner)
        self._state(memory, facts)
        return memory

    def _blank(self, tenant: str, digest: int, user: str, project: str, owner: str) -> Memory:
        memory = Memory.FromString(self._shared)
        memory.tenant, memory.user, memory.project = tenant, user, project
        origin = memory.row
        origin.digest, origin.owner = digest, owner
        return memory

    def _state(self, memory: Memory, facts: Sequence[Fact]) -> None:
        memory.facts.extend(facts)
        note_iris(memory, self._team)
        triples, faults, unknown = self._team.ontology.reader.read_valid(facts)
        if faults:
            raise Invalid(faults[0][1])
        said = [*map(statement, triples), *(f"{predicate}({subject}, not known)" for predicate, subject in unknown)]
        memory.text = ", ".join(said)[:LONGEST_TEXT]
        if memory.sensitivity < SENSITIVITY_PERSONAL and is_personal(_supplied(triples, unknown)):
            memory.raised_from, memory.sensitivity = memory.sensitivity, SENSITIVITY_PERSONAL


def _supplied(triples: Sequence[Triple], unknown: Sequence[tuple[str, Term]]) -> str:
    """Each value after the word that says what it is, and each subject once: a long id is slow to screen."""
    lines, named = [], set()
    for predicate, subject, value in triples:
        lines.append(f"{predicate}: {plain(subject if value is None else value)}")
        named.add(subject if value is None else value)
    subjects = {*(triple[1] for triple in triples), *(subject for _, subject in unknown)}
    return "\n".join([*lines, *sorted(map(plain, subjects - named))])


def _unknown(subject: str, properties: Iterable[str]) -> list[Fact]:
    return [Fact(subject=subject, predicate=name) for name in properties]


def _facts_under(memory: Memory, subject: str, properties: Sequence[str]) -> list[Fact]:
    """The subject's facts with these properties, and those of the individuals that they lead to."""
    found, inner = [], set()
    for fact in memory.facts:
        if fact.predicate in properties if fact.subject == subject else fact.subject in inner:
            found.append(fact)
            inner.add(fact.object)
    return found
