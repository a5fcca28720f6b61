"""How records look in a prompt. They travel as JSON values, so no text in them can pass for an instruction's frame."""

import re

from pydantic_core import to_json

from veche_pipeline.models.chat_request import Json
from veche_schemas.enums import short_name
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Claim
from veche_schemas.v1.rules_pb2 import Conclusion, Violation
from veche_schemas.v1.task_pb2 import Document

_ANSWERS_SHOWN = 20
# Servers turn <|im_start|>, </s> or [INST] into control tokens wherever they stand, even inside a message.
_MARKER = re.compile(r"<(?=[^\s\d=])|\[(?=/?[A-Z_]{3,}\]|gMASK\])")


def defuse(text: str) -> str:
    """Spells the start of each tokenizer marker as a JSON escape, which leaves the meaning of JSON as it was."""
    return _MARKER.sub(lambda start: f"\\u{ord(start[0]):04x}", text) if "<" in text or "]" in text else text


def as_data(value: object) -> str:
    return defuse(to_json(value).decode())


def show_document(document: Document) -> Json:
    return {
        "ref": document.id,
        "title": document.title,
        "source": short_name(document, "source"),
        "text": document.text,
    }


def show_memory(memory: Memory) -> Json:
    shown = {"ref": memory.id, "kind": short_name(memory, "kind"), "text": memory.text}
    if memory.author:
        shown["author"] = memory.author
    if memory.HasField("observed_at"):
        shown["date"] = memory.observed_at.ToDatetime().date().isoformat()
    return shown


def show_claim(claim: Claim) -> Json:
    return {"text": claim.text, "evidence": [{"ref": each.ref, "quote": each.quote} for each in claim.evidence]}


def show_conclusion(conclusion: Conclusion) -> Json:
    bindings = [dict(sorted(answer.bindings.items())) for answer in conclusion.answers[:_ANSWERS_SHOWN]]
    return {"ask": conclusion.ask, "truth": short_name(conclusion, "truth"), "answers": [*filter(None, bindings)]}


def show_violation(violation: Violation) -> Json:
    return {"subject": violation.subject, "reason": violation.reason}
