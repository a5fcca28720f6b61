"""How records look in a prompt. They travel as JSON values, so no text in them can pass for an instruction's frame."""

import re
from collections.abc import Mapping
from datetime import date
from functools import lru_cache

from google.protobuf.json_format import MessageToDict
from google.protobuf.timestamp_pb2 import Timestamp
from pydantic_core import to_json

from veche_pipeline.models.chat.request import Json
from veche_schemas.enums import short_name, short_names
from veche_schemas.v1.memory_pb2 import Kind, Memory, Source
from veche_schemas.v1.result_pb2 import BASIS_OBSERVED, Claim
from veche_schemas.v1.rules_pb2 import Conclusion, Fact, Violation
from veche_schemas.v1.task_pb2 import Document

FACTS_SHOWN = 100

_ANSWERS_SHOWN = 20
_CHARACTERS_OF_A_FACT = 200
_EPOCH = date(1970, 1, 1).toordinal()
_KINDS, _SOURCES = short_names(Kind.DESCRIPTOR), short_names(Source.DESCRIPTOR)
# Servers turn <|im_start|>, </s> or [INST] into control tokens wherever they stand, even inside a message.
_ANGLED, _SQUARE = re.compile(r"<(?=[^\s\d=])"), re.compile(r"\[(?=/?[A-Z_]{3,}\]|gMASK\])")


def defuse(text: str) -> str:
    """Spells the start of each tokenizer marker as a JSON escape, which leaves the meaning of JSON as it was."""
    return _SQUARE.sub(r"\\u005b", _ANGLED.sub(r"\\u003c", text))


def as_data(value: object) -> str:
    return defuse(to_json(value).decode())


def day_of(moment: Timestamp) -> str:
    return _day(moment.seconds // 86400)


@lru_cache(maxsize=4096)
def _day(since_epoch: int) -> str:
    return date.fromordinal(_EPOCH + since_epoch).isoformat()


def show_document(document: Document) -> Json:
    return {
        "ref": document.id,
        "title": document.title,
        "source": _SOURCES.get(document.source, ""),
        "text": document.text,
    }


def show_memory(memory: Memory) -> Json:
    shown = {"ref": memory.id, "kind": _KINDS.get(memory.kind, ""), "text": memory.text}
    if memory.author:
        shown["author"] = memory.author
    if memory.HasField("observed_at"):
        shown["date"] = day_of(memory.observed_at)
    return shown


def show_claim(claim: Claim, origins: Mapping[str, Json]) -> Json:
    evidence = [
        {"ref": each.ref, "quote": each.quote}
        | ({"location": each.location} if each.location else {})
        | origins.get(each.ref, {})
        for each in claim.evidence
    ]
    extras = {"working": claim.working, "observed": claim.basis == BASIS_OBSERVED}
    if claim.timing:
        extras |= {"as_of": day_of(claim.as_of), "time": short_name(claim, "timing")}
    return {"text": claim.text, "evidence": evidence} | {name: each for name, each in extras.items() if each}


def show_origin(source: Document | Memory) -> Json:
    """Who a quote comes from, and when, which a conclusion may have weighed."""
    noted = show_memory(source) if isinstance(source, Memory) else {}
    return {"source": _SOURCES.get(source.source, "")} | {key: noted[key] for key in ("author", "date") if key in noted}


def show_fact(fact: Fact) -> Json:
    if not fact.HasField("value"):
        return {"subject": fact.subject, "predicate": fact.predicate, "object": fact.object}
    value: object = MessageToDict(fact.value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    shown = value[:_CHARACTERS_OF_A_FACT] if isinstance(value, str) else value
    return {"subject": fact.subject, "predicate": fact.predicate, "value": shown}


def show_conclusion(conclusion: Conclusion) -> Json:
    bindings = [dict(sorted(answer.bindings.items())) for answer in conclusion.answers[:_ANSWERS_SHOWN]]
    return {"ask": conclusion.ask, "truth": short_name(conclusion, "truth"), "answers": [*filter(None, bindings)]}


def show_violation(violation: Violation) -> Json:
    return {"subject": violation.subject, "reason": violation.reason}
