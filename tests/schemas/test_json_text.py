import json
import random
from importlib import import_module
from pkgutil import iter_modules

import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

from veche_schemas import v1
from veche_schemas.json_form import to_dict, to_json

MODULES = [import_module(f"{v1.__name__}.{each.name}") for each in iter_modules(v1.__path__)]
KINDS = [getattr(module, name) for module in MODULES for name in module.DESCRIPTOR.message_types_by_name]
TEXTS = ["", 'a "quote" \\ \n\x00', "Ærø \u2028 🙂"]
SCALARS = {
    Field.TYPE_STRING: TEXTS,
    Field.TYPE_BYTES: [b"", b"\xff\xfe"],
    Field.TYPE_BOOL: [False, True],
    Field.TYPE_DOUBLE: [0.0, 3.0, 0.1, 1e300, float("inf"), float("nan")],
}


def fill(message, chance, depth):
    match message.DESCRIPTOR.full_name:
        case "google.protobuf.Struct":
            message.update({"z": [1, None, {"b": 1, "a": 2}], TEXTS[1]: TEXTS[2], "n": 2.5, "t": True, "e": None})
        case "google.protobuf.Value":
            setattr(message, *chance.choice([("number_value", 3), ("string_value", TEXTS[1]), ("bool_value", False)]))
        case _:
            for field in message.DESCRIPTOR.fields if depth < 4 else ():
                for _ in range(chance.randrange(3)):
                    add(message, field, chance, depth + 1)


def add(message, field, chance, depth):
    held, is_map = getattr(message, field.name), field.message_type and field.message_type.GetOptions().map_entry
    item = field.message_type.fields_by_name["value"] if is_map else field
    if item.message_type:
        fill(held[chance.choice(TEXTS)] if is_map else held.add() if field.is_repeated else held, chance, depth)
        return
    value = chance.choice(SCALARS.get(item.type, [0, 1, 99]))
    if is_map:
        held[chance.choice(TEXTS)] = value
    elif field.is_repeated:
        held.append(value)
    else:
        setattr(message, field.name, value)


@pytest.mark.parametrize("seed", range(3))
def test_every_message_is_written_as_protobufs_own_library_writes_it(seed):
    chance = random.Random(seed)
    for kind in KINDS:
        fill(message := kind(), chance, 0)
        for each in (kind(), message):
            assert json.dumps(json.loads(to_json(each)), sort_keys=True) == json.dumps(to_dict(each), sort_keys=True)
