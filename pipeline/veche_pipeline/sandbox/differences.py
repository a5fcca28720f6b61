"""Where two results differ."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from veche_schemas.json_form import to_dict
from veche_schemas.v1.result_pb2 import Result


class Difference(NamedTuple):
    field: str
    recorded: object
    replayed: object


def differences(recorded: Result, replayed: Result) -> list[Difference]:
    return [] if recorded == replayed else list(_walk("", to_dict(recorded), to_dict(replayed)))


def _walk(path: str, one: object, other: object) -> Iterator[Difference]:
    if isinstance(one, dict) and isinstance(other, dict):
        for name in one | other:
            yield from _walk(f"{path}.{name}".lstrip("."), one.get(name), other.get(name))
    elif isinstance(one, list) and isinstance(other, list):
        for position, pair in enumerate(zip_longest(one, other)):
            yield from _walk(f"{path}[{position}]", *pair)
    elif one != other:
        yield Difference(path, one, other)
