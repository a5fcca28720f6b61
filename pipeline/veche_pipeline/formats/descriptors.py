"""Protobuf schemas that arrive at run time, as descriptors."""

from base64 import b64decode
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError

_MAIN_FILE = "<registered>"
# Confluent's serialisers register no reference for these files, nor for Google's own.
_OPTIONS_ONLY = "confluent/meta.proto"
_CONFLUENT_DECIMAL = ("confluent/type/decimal.proto", "confluent/types/decimal.proto")
_GOOGLE = ("google/protobuf/", "google/type/")


def registered_file(text: str, references: Mapping[str, str]) -> Any:
    """The FileDescriptor of a registry's schema. Raises ValueError."""
    files = []
    for name, encoded in {**references, _MAIN_FILE: text}.items():
        try:
            files.append(FileDescriptorProto.FromString(b64decode(encoded, validate=True)))
        except (ValueError, DecodeError):
            raise ValueError(
                "this registry gives Protobuf only as source text, so give the input a descriptor set as its `schema`"
            ) from None
        files[-1].name = name
    return _pool(files).FindFileByName(_MAIN_FILE)


def message_in_set(content: bytes, name: str) -> Any:
    """The Descriptor of a message in a descriptor set. Raises ValueError."""
    try:
        files = FileDescriptorSet.FromString(content).file
    except DecodeError:
        raise ValueError("it is not a descriptor set. Make one with `buf build -o FILE.binpb`.") from None
    own = [file for file in files if not file.name.startswith((*_GOOGLE, "confluent/"))]
    known = [f"{file.package}.{each.name}".lstrip(".") for file in own for each in file.message_type]
    try:
        return _pool(files).FindMessageTypeByName(name or (known[0] if len(known) == 1 else ""))
    except KeyError:
        raise ValueError(f"`message` must name one of its messages: {', '.join(known[:20])}.") from None


def message_at(file: Any, indexes: Sequence[int]) -> Any:
    """The Descriptor that Confluent's framing points to, or None."""
    found, choices = None, [*file.message_types_by_name.values()]
    for index in indexes:
        if index >= len(choices):
            return None
        found = choices[index]
        choices = [*found.nested_types]
    return found


def _pool(files: Iterable[FileDescriptorProto]) -> DescriptorPool:
    pool, given, added = DescriptorPool(), {file.name: file for file in files}, set[str]()

    def add(name: str) -> None:
        if name not in added:
            added.add(name)
            file = given.get(name) or _well_known(name)
            for needed in file.dependency:
                add(needed)
            pool.Add(file)

    try:
        for name in given:
            add(name)
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return pool


def _well_known(name: str) -> FileDescriptorProto:
    file = FileDescriptorProto(name=name, syntax="proto3")
    if name in _CONFLUENT_DECIMAL:
        file.package, kinds = "confluent.type", FieldDescriptorProto
        fields = file.message_type.add(name="Decimal").field
        fields.add(name="value", number=1, type=kinds.TYPE_BYTES, label=kinds.LABEL_OPTIONAL)
        fields.add(name="scale", number=3, type=kinds.TYPE_INT32, label=kinds.LABEL_OPTIONAL)
    elif name != _OPTIONS_ONLY:
        folder, _, stem = name.removesuffix(".proto").rpartition("/")
        try:
            if f"{folder}/" not in _GOOGLE or not stem.isidentifier():
                raise ModuleNotFoundError(name)
            file.ParseFromString(import_module(f"{folder.replace('/', '.')}.{stem}_pb2").DESCRIPTOR.serialized_pb)
        except ModuleNotFoundError:
            raise ValueError(f"it imports {name}, which is not included (protoc needs --include_imports)") from None
    return file
