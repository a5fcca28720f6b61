"""JSON Schemas of the messages' JSON form, with the comments of the .proto files as their descriptions."""

import ast
import itertools
from collections.abc import Callable, Collection, Iterable
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from veche_schemas.enums import short_names

Schema = dict[str, Any]
# The schema of a field whose type is one of our messages or enums, given that type's descriptor.
Refer = Callable[[Any], Schema]

_WELL_KNOWN: dict[str, Schema] = {
    "google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    "google.protobuf.Struct": {"type": "object"},
    "google.protobuf.Value": {"type": ["string", "number", "boolean"]},
}
_SCALARS: dict[int, Schema] = {
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
    FieldDescriptor.TYPE_FLOAT: {"type": "number"},
    FieldDescriptor.TYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.TYPE_UINT32: {"type": "integer", "minimum": 0, "maximum": 2**32 - 1},
    FieldDescriptor.TYPE_INT64: {"type": "string", "pattern": "^-?[0-9]+$"},
    FieldDescriptor.TYPE_UINT64: {"type": "string", "pattern": "^[0-9]+$"},
    FieldDescriptor.TYPE_FIXED64: {"type": "string", "pattern": "^[0-9]+$"},
}


def reference(descriptor: Any) -> Schema:
    return {"$ref": f"#/components/schemas/{descriptor.name}"}


def components(kinds: Iterable[type[Message]]) -> dict[str, Schema]:
    """What `reference` points to, for these messages and all that they hold."""
    schemas: dict[str, Schema] = {}

    def refer(descriptor: Any) -> Schema:
        if descriptor.name not in schemas:
            schemas[descriptor.name] = {}
            schemas[descriptor.name] = _schema(descriptor, refer, lambda enum: [*enum.values_by_name])
        return reference(descriptor)

    for kind in kinds:
        refer(kind.DESCRIPTOR)
    return dict(sorted(schemas.items()))


def input_schema(kind: type[Message], *, required: Collection[str], optional: Collection[str]) -> Schema:
    """Some of a message's fields, as a language model takes them best: no references, and enums by short name."""

    def inline(descriptor: Any) -> Schema:
        return _schema(descriptor, inline, lambda enum: [*short_names(enum).values()][1:])

    fields = inline(kind.DESCRIPTOR)["properties"]
    properties = {name: fields[name] for name in (*required, *optional)}
    return {"type": "object", "properties": properties, "required": [*required], "additionalProperties": False}


def _schema(descriptor: Any, refer: Refer, names_of: Callable[[Any], list[str]]) -> Schema:
    comments = _comments(descriptor.file.name)
    described = {"description": comments[descriptor.name, ""]}
    if hasattr(descriptor, "values"):
        return {"type": "string", "enum": names_of(descriptor), **described}
    properties = {
        field.name: _field(field, refer) | {"description": comments[descriptor.name, field.name]}
        for field in descriptor.fields
    }
    schema = {"type": "object", **described, "properties": properties, "additionalProperties": False}
    choices = [_at_most_one(oneof.fields) for oneof in descriptor.oneofs if len(oneof.fields) > 1]
    return schema | {"allOf": choices} if choices else schema


def _at_most_one(fields: Iterable[Any]) -> Schema:
    each = [{"required": [field.name]} for field in fields]
    return {"oneOf": [*each, {"not": {"anyOf": each}}]}


def _field(field: Any, refer: Refer) -> Schema:
    kind = field.message_type or field.enum_type
    if field.message_type and kind.GetOptions().map_entry:
        return {"type": "object", "additionalProperties": _field(kind.fields_by_name["value"], refer)}
    single = (_WELL_KNOWN.get(kind.full_name) or refer(kind)) if kind else _SCALARS[field.type]
    return {"type": "array", "items": single} if field.is_repeated else single


@cache
def _comments(proto_file: str) -> dict[tuple[str, str], str]:
    """By type and field. Descriptors drop the comments, but the generated stubs keep them as docstrings."""
    stub = files("veche_schemas.v1") / f"{PurePosixPath(proto_file).stem}_pb2.pyi"
    comments: dict[tuple[str, str], str] = {}
    for kind in ast.parse(stub.read_text(encoding="utf-8")).body:
        if isinstance(kind, ast.ClassDef):
            comments[kind.name, ""] = ast.get_docstring(kind) or ""
            for member, following in itertools.pairwise(kind.body):
                match member, following:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                        comments[kind.name, name] = text
                    case ast.FunctionDef(name=name) as getter, _:
                        comments[kind.name, name] = ast.get_docstring(getter) or ""
    return {place: " ".join(text.split()) for place, text in comments.items()}
