"""What a task or a memory is found by."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal, DecimalException
from typing import NamedTuple

from google.protobuf.struct_pb2 import Value

from veche_pipeline.access.search.periods import position_of
from veche_pipeline.access.search.stored_tasks import StoredTask
from veche_pipeline.access.search.terms import Terms
from veche_pipeline.memory.store.passages import document_of
from veche_pipeline.memory.store.scopes import NARROWINGS, folded
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED, Result
from veche_schemas.v1.rules_pb2 import Fact, ProofStep

_MOST_OUTPUT_VALUES = 10_000


class Entry(NamedTuple):
    id: str
    position: int
    clearance: int
    terms: str
    rules: Sequence[str] = ()


def task_entry(tenant: str, task: StoredTask) -> Entry:
    row, terms, rules = task.row, Terms(tenant, "task"), fired_rules(task.result)
    terms.add("user", row["user_id"])
    terms.add("team", row["team"])
    terms.add("status", str(row["status"] or 0))
    if row["status"] == STATUS_ESCALATED and row["followed_by"] is None:
        terms.add("open", "")
    terms.add("rule", *rules)
    outputs = [f"{name}:{each}" for name, value in task.result.output.fields.items() for each in _literals(value)]
    terms.add("output", *map(folded, outputs[:_MOST_OUTPUT_VALUES]))
    terms.add_text(_texts(task, outputs))
    return Entry(row["id"], position_of(row["accepted_at"]), task.clearance, terms.as_vector(), rules)


def memory_entry(tenant: str, memory: Memory) -> Entry:
    terms = Terms(tenant, "memory")
    for field in ("id", *NARROWINGS):
        terms.add(field, getattr(memory, field))
    terms.add("status", str(memory.status))
    terms.add("key", folded(memory.key))
    terms.add("document", document := document_of(memory))
    terms.add_text([memory.id, memory.key, document, *memory.tags, memory.text, *_facts(memory.facts)])
    return Entry(memory.id, memory.standing.revision, memory.sensitivity, terms.as_vector())


def output_spellings(name: str, value: str) -> list[str]:
    """What a typed value may be in an entry. "12.50" is that text, or the number."""
    try:
        spellings = [value, _number(value)]
    except DecimalException:
        spellings = [value]
    return [folded(f"{name.strip()}:{each.strip()}") for each in spellings]


def proofs_in(result: Result) -> list[Sequence[ProofStep]]:
    conclusions = [*(result.output_proofs[name] for name in sorted(result.output_proofs)), *result.conclusions]
    proofs = [
        *(found.proof for found in (*result.violations, *result.escalations)),
        *(conclusion.refutation for conclusion in conclusions),
        *(answer.proof for conclusion in conclusions for answer in conclusion.answers),
    ]
    return [proof for proof in proofs if proof]


def fired_rules(result: Result) -> list[str]:
    """The rules and axioms in its proofs."""
    # PostgreSQL's text cannot hold NUL, which a literal in an axiom can.
    return sorted({step.rule.replace("\0", "") for proof in proofs_in(result) for step in proof} - {""})


def _texts(stored: StoredTask, outputs: list[str]) -> Iterator[str]:
    """The likeliest to be looked for first, since a very long task is cut."""
    task, result = stored.brief.task, stored.result
    yield from (stored.row["id"], task.user, task.type, stored.brief.actor, task.question, *task.ask)
    yield from (result.short_answer, result.answer, *outputs)
    yield from _facts(task.facts)
    for document in task.documents:
        yield from (document.id, document.title, document.text)


def _facts(facts: Iterable[Fact]) -> Iterator[str]:
    return (" ".join([fact.subject, fact.predicate, fact.object, *_literals(fact.value)]) for fact in facts)


def _literals(value: Value) -> list[str]:
    match value.WhichOneof("kind"):
        case "string_value":
            return [value.string_value]
        case "number_value":
            return [_number(repr(value.number_value))]
        case "bool_value":
            return [str(value.bool_value).lower()]
        case "list_value":
            return [each for item in value.list_value.values for each in _literals(item)]
        case _:
            return []


def _number(written: str) -> str:
    """Without zeros at its end, and without an exponent unless it is huge or tiny."""
    number = Decimal(written).normalize() + 0
    return f"{number:f}" if abs(number.adjusted()) < 30 else str(number)
