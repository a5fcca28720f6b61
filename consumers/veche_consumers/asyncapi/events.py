"""The messages of an input, as far as its mapping tells their shape."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from veche_consumers.api.message_schemas import Schema, reference
from veche_pipeline.teams.input_replies import MEDIA_TYPES
from veche_pipeline.teams.inputs.config import EventField, FactField, InputConfig
from veche_pipeline.teams.inputs.paths import dotted_keys
from veche_pipeline.teams.inputs.reply_schemas import reply_schema
from veche_pipeline.teams.output import OutputField
from veche_schemas.v1.result_pb2 import Result

_MEDIA_TYPES = MEDIA_TYPES | {"cloudevents": "application/cloudevents+json", "debezium": "application/json"}
_JSON_TYPES = {"integer": ["integer", "string"], "number": ["number", "string"], "list": ["array"]}
_FRAMED = " It has Confluent's framing, under the subject `{}-value`."

# A path, whether it may be missing, and the schema of what it finds.
_Read = tuple[str, bool, Schema]


def event_message(config: InputConfig) -> dict[str, Any]:
    payload = _object([*_reads(config)])
    if config.format == "debezium":
        row = payload | {"type": ["object", "null"]}
        payload = {"description": "A change, bare or as the `payload` beside a schema.", "properties": {"after": row}}
    summary = "Only the fields that the input reads are described. Others are ignored."
    return {"summary": summary, "contentType": _MEDIA_TYPES[config.format], "payload": payload}


def reply_message(config: InputConfig, output: Mapping[str, OutputField]) -> dict[str, Any]:
    summary, format_ = "It has the event's key and headers.", config.results_format
    payload: Schema
    if format_ == "json":
        fields = {name: _output_field(field) for name, field in output.items()}
        payload = {"allOf": [reference(Result.DESCRIPTOR), {"properties": {"output": {"properties": fields}}}]}
    else:
        summary, text = summary + _FRAMED.format(config.results), reply_schema(format_, output).text
        payload = (
            {"schemaFormat": "application/vnd.apache.avro;version=1.9.0", "schema": json.loads(text)}
            if format_ == "avro"
            else {"schemaFormat": "application/vnd.google.protobuf;version=3", "schema": text}
        )
    return {"summary": summary, "contentType": MEDIA_TYPES[format_], "payload": payload}


def _output_field(field: OutputField) -> Schema:
    schema: Schema = {"type": [*_JSON_TYPES.get(field.type, [field.type]), "null"]}
    if field.type == "list":
        schema["items"] = {"enum": [*field.choices]} if field.choices else {"type": "string"}
    elif field.choices:
        schema["enum"] = [*field.choices, None]
    return schema | ({"description": field.description} if field.description else {})


def _reads(config: InputConfig) -> Iterator[_Read]:
    yield config.id, False, {"description": "The id."}
    if config.tenant_from:
        yield config.tenant_from, False, {"description": "The tenant."}
    for key, given in config:
        for field in given if isinstance(given, tuple) else (given,):
            if isinstance(field, EventField):
                yield field.path, field.optional, {"description": f"Gives `{key}`."}
    yield from _facts(config.facts)


def _facts(facts: Mapping[str, FactField]) -> Iterator[_Read]:
    for name, field in facts.items():
        schema: Schema = {"description": f"Gives the facts `{name}`."}
        if inner := [*([(field.id, False, {"description": "The id."})] if field.id else ()), *_facts(field.facts)]:
            # Either one object or a list of them. The keywords for objects do not apply to a list.
            item = {key: value for key, value in _object(inner).items() if key != "type"}
            schema |= item | {"items": item}
        yield field.path, field.optional, schema


def _object(reads: list[_Read]) -> Schema:
    """A path that is more than keys with dots is only listed."""
    root: Schema = {"type": "object"}
    for path, optional, found in reads:
        if not (keys := dotted_keys(path)):
            root.setdefault("x-jmespath", []).append(path)
            continue
        schema = root
        for key in keys:
            if not optional and key not in schema.setdefault("required", []):
                schema["required"].append(key)
            schema = schema.setdefault("properties", {}).setdefault(key, {})
        schema |= found
    return root
