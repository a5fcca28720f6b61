"""What an input's results topic gets: the result in JSON, or its typed part under a registered schema."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cachetools import LRUCache
from google.protobuf.json_format import MessageToDict

from veche_pipeline.formats.framing import framed
from veche_pipeline.formats.registry import Registry
from veche_pipeline.teams.inputs.mapping import Input
from veche_pipeline.teams.inputs.reply_schemas import ReplySchema, field_name, reply_schema
from veche_pipeline.teams.output import OutputField
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Invalid, Unavailable
from veche_schemas.json_form import to_json
from veche_schemas.v1.error_pb2 import ErrorCode
from veche_schemas.v1.result_pb2 import Result, Status

MEDIA_TYPES = {"json": "application/json", "avro": "application/avro", "protobuf": "application/protobuf"}

_KEPT_SCHEMAS = 1000
_LONG = range(-(2**63), 2**63)
_HELD_AS = {"string": str, "boolean": bool, "list": list, "integer": (float, str), "number": (float, str)}


class EncodedReply(NamedTuple):
    value: bytes
    headers: list[tuple[str, bytes]]


class ReplyEncoder:
    def __init__(self, registry: Registry | None) -> None:
        self._registry = registry
        self._schemas: LRUCache[tuple[str, str], ReplySchema] = LRUCache(_KEPT_SCHEMAS)

    async def encode(self, team: Team, input_: Input, result: Result) -> EncodedReply:
        """The same result always gives the same bytes.

        Raises Unavailable while a registry is needed and away, and Invalid if it refuses the team's schema.
        """
        format_ = input_.config.results_format
        headers = [("content-type", MEDIA_TYPES[format_].encode())]
        if format_ == "json":
            return EncodedReply(to_json(result).encode(), headers)
        if not self._registry:
            raise Unavailable(f"The input {input_.name} replies in {format_}, which needs VECHE_REGISTRY_URL.")
        if (key := (team.version, format_)) not in self._schemas:
            self._schemas[key] = reply_schema(format_, team.config.output)
        schema = self._schemas[key]
        schema_id = await self._registry.register(f"{input_.config.results}-value", schema.kind, schema.text)
        return EncodedReply(framed(schema_id, schema.encode(_typed(result, team.config.output))), headers)


def _typed(result: Result, fields: Mapping[str, OutputField]) -> dict[str, Any]:
    reply: dict[str, Any] = {
        **{name: getattr(result, name) for name in ("task_id", "tenant", "team", "team_version")},
        "status": Status.Name(result.status),
        "short_answer": result.short_answer,
        "answer": result.answer,
        "escalations": [each.reason for each in result.escalations],
        "violations": [each.reason for each in result.violations],
        "caveats": [*result.caveats],
    }
    if result.HasField("error"):
        error = result.error
        reply["error"] = {"code": ErrorCode.Name(error.code), "message": error.message, "field": error.field}
    if result.HasField("output"):
        reply["output"], exact = _output(MessageToDict(result.output), fields)
        reply["exact"] = exact or None
    return reply


def _output(values: Mapping[str, Any], fields: Mapping[str, OutputField]) -> tuple[dict[str, Any], dict[str, str]]:
    """The fields' values, and the digits of each number that its long or double cannot hold."""
    output, exact = {}, {}
    for name, field in fields.items():
        if (value := values.get(name)) is None:
            continue
        try:
            output[field_name(name)] = held = _held(value, field)
        except ValueError:
            raise Invalid("has another type than in the team version that writes the reply", field=name) from None
        if isinstance(value, str) and (field.type == "number" or held is None):
            exact[field_name(name)] = value
    return output, exact


def _held(value: Any, field: OutputField) -> object:
    if not isinstance(value, _HELD_AS[field.type]):  # type: ignore[arg-type]
        raise ValueError(field.type)
    if field.type == "integer":
        if isinstance(value, float) and not value.is_integer():
            raise ValueError(field.type)
        return int(value) if int(value) in _LONG else None
    return float(value) if field.type == "number" else value
