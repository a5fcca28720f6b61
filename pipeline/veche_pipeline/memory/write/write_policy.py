"""Who may have what remembered, and which of two memories wins. Everything here takes values and returns values."""

from datetime import datetime
from typing import NamedTuple, cast

from veche_pipeline.core.trust import may_claim, trust_level
from veche_pipeline.memory.rules.admitted import is_open_to_users, speaks_to_rules, unreplaced_facts
from veche_pipeline.memory.store.masking import clearance_needed
from veche_pipeline.memory.store.reasons import Why
from veche_pipeline.memory.store.records import (
    expiry,
    has_expired,
    individuals,
    is_dated_ahead,
    is_task_episode,
    last_observed,
    writing_team,
)
from veche_pipeline.memory.store.sameness import share_key
from veche_pipeline.memory.store.scopes import NARROWINGS
from veche_pipeline.memory.write.admission import contents
from veche_pipeline.teams.memory_policy import KindName, MemoryPolicy, SourceName
from veche_pipeline.text import terms
from veche_pipeline.text.sensitive.secrets import first_secret, secret_in_names
from veche_schemas.enums import short_names
from veche_schemas.v1.memory_pb2 import (
    KIND_CONSTRAINT,
    MEMORY_STATUS_ACTIVE,
    MEMORY_STATUS_PENDING,
    MEMORY_STATUS_REFUSED,
    SOURCE_MODEL,
    SOURCE_OPERATOR,
    SOURCE_TOOL,
    SOURCE_USER,
    SOURCE_WEB,
    Kind,
    Memory,
    MemoryStatus,
    Source,
)

ACTIVE, PENDING, REFUSED = MEMORY_STATUS_ACTIVE, MEMORY_STATUS_PENDING, MEMORY_STATUS_REFUSED

_KINDS, _SOURCES = short_names(Kind.DESCRIPTOR), short_names(Source.DESCRIPTOR)
# The columns are in the order of Kind: preference, constraint, fact, episode, procedure.
_TABLE = {
    SOURCE_OPERATOR: ("an operator", (ACTIVE, ACTIVE, ACTIVE, ACTIVE, ACTIVE)),
    SOURCE_USER: ("a user", (ACTIVE, PENDING, ACTIVE, ACTIVE, PENDING)),
    SOURCE_TOOL: ("a tool", (REFUSED, REFUSED, ACTIVE, ACTIVE, PENDING)),
    SOURCE_WEB: ("the web", (REFUSED, REFUSED, PENDING, PENDING, REFUSED)),
    SOURCE_MODEL: ("a model", (PENDING, REFUSED, PENDING, PENDING, PENDING)),
}
_OUTCOMES = {ACTIVE: "are accepted", PENDING: "wait for review", REFUSED: "are never stored"}


class WriteDecision(NamedTuple):
    status: MemoryStatus.ValueType
    reason: Why


def judge(memory: Memory, policy: MemoryPolicy) -> WriteDecision:
    """The decision that needs no other memory: active, pending or refused."""
    if reason := secret_in(memory):
        return WriteDecision(REFUSED, reason)
    if memory.source == SOURCE_TOOL and not memory.source_ref.strip():
        return WriteDecision(REFUSED, "A tool's memory needs a source_ref.")
    decision = _by_table(memory)
    if (stricter := tightened(memory, policy)) and stricter.status > decision.status:
        return stricter
    if decision.status == ACTIVE and is_critical(memory, policy):
        return WriteDecision(PENDING, "It touches one of the team's critical subjects.")
    return decision


def secret_in(memory: Memory) -> str | None:
    """The reason to refuse it, if it holds one."""
    origin = [memory.origin.document, memory.origin.edition] if memory.HasField("origin") else []
    secret = first_secret("\n".join([*contents(memory), memory.source_ref, memory.key, *memory.tags, *origin]))
    secret = secret or secret_in_names(sorted(individuals(memory.facts)))
    return secret and f"It holds a secret ({secret})."


def who_reads(memory: Memory, policy: MemoryPolicy) -> str:
    """What its writer should know of its sensitivity, as a sentence to end a reason with. Usually nothing."""
    is_cleared = memory.sensitivity <= policy.highest_sensitivity
    if not is_cleared and clearance_needed(memory) <= policy.highest_sensitivity:
        return " It holds contact details or an identifier, so it is personal, and tasks read it with those masked."
    if memory.raised_from:
        return " It holds contact details or an identifier, so it is personal."
    return "" if is_cleared else " It is above the team's clearance, so it enters no context."


def _by_table(memory: Memory) -> WriteDecision:
    if is_task_episode(memory):
        return WriteDecision(ACTIVE, "It summarises a task.")
    if memory.source == SOURCE_USER and not memory.user:
        return WriteDecision(PENDING, "What a user says for everyone waits for review.")
    who, row = _TABLE[memory.source]
    status = row[memory.kind - 1]
    return WriteDecision(status, f"{_KINDS[memory.kind].capitalize()}s from {who} {_OUTCOMES[status]}.")


def tightened(memory: Memory, policy: MemoryPolicy) -> WriteDecision | None:
    source, kind = cast(SourceName, _SOURCES[memory.source]), cast(KindName, _KINDS[memory.kind])
    if not (cell := policy.tighten.get(source, {}).get(kind)):
        return None
    status = PENDING if cell == "pending" else REFUSED
    return WriteDecision(status, f"In this team, {kind}s from {_TABLE[memory.source][0]} {_OUTCOMES[status]}.")


def is_critical(memory: Memory, policy: MemoryPolicy) -> bool:
    if not policy.critical or is_task_episode(memory):
        return False
    names = [name for fact in memory.facts for name in (fact.subject, fact.predicate, fact.object)]
    said = f" {' '.join(terms(' '.join([memory.text, memory.key, *memory.tags, *names])))} "
    return any(f" {' '.join(terms(subject))} " in said for subject in policy.critical)


def inherit(memory: Memory, parent: Memory) -> bool:
    """Gives `memory` the limits of what it derives from. False if their scopes exclude each other."""
    for part in NARROWINGS:
        if narrowed := getattr(parent, part):
            if getattr(memory, part) not in ("", narrowed):
                return False
            setattr(memory, part, narrowed)
    memory.sensitivity = max(memory.sensitivity, parent.sensitivity)
    if memory.raised_from:
        memory.raised_from = max(memory.raised_from, parent.sensitivity)
    if not may_claim(parent.source, memory.source):
        memory.source = parent.source
    if expiry(parent) < expiry(memory):
        memory.expires_at.CopyFrom(parent.expires_at)
    return True


def repeats(new: Memory, old: Memory, now: datetime) -> bool:
    """Whether `old`, which has the same scope, kind and words, makes `new` needless."""
    return (
        trust_level(old.source) >= trust_level(new.source)
        and (old.sensitivity, clearance_needed(old)) == (new.sensitivity, clearance_needed(new))
        and (not new.key or share_key(new, old))
        and not old.standing.replaced_facts
        and (not new.facts or (_have_same_triples(new, old) and (speaks_to_rules(old) or not speaks_to_rules(new))))
        and (expiry(old) >= expiry(new) or (new.source == SOURCE_MODEL and not has_expired(old, now)))
        and (not old.derived_from or bool(new.derived_from) or new.source == SOURCE_MODEL)
    )


def _have_same_triples(new: Memory, old: Memory) -> bool:
    """A memory of release 0.1.0 records no IRIs, and is in the default team's words."""
    same_words = new.iris == old.iris if old.iris else writing_team(new) == writing_team(old)
    return new.facts == old.facts and same_words


def beats(new: Memory, old: Memory, now: datetime) -> bool:
    """The more trusted wins, then the later observed, then the later written.

    An expired memory loses to any that has not, and a date in the future is not later than a real one.
    """
    if has_expired(old, now) != has_expired(new, now):
        return has_expired(old, now)
    if (trust := trust_level(new.source) - trust_level(old.source)) and not has_expired(old, now):
        return trust > 0
    return last_observed(new) >= last_observed(old) or (is_dated_ahead(old, now) and not is_dated_ahead(new, now))


def needs_review_to_replace(new: Memory, old: Memory, policy: MemoryPolicy) -> bool:
    """A shared key must not let someone remove a constraint or a triple that they could not have written."""
    if old.kind == KIND_CONSTRAINT and new.source != SOURCE_OPERATOR:
        return True
    facts = unreplaced_facts(old).values()
    if speaks_to_rules(new) or not facts:
        return False
    if writing_team(new) != writing_team(old):
        return True  # This team's `user_predicates` say nothing of another's words.
    return speaks_to_rules(old) and not all(is_open_to_users(fact, policy) for fact in facts)
