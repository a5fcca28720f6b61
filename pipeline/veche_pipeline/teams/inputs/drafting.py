"""A first draft of an input and its vocabulary, from sample events."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from veche_pipeline.teams.inputs.shapes import Shape

MOST_PROPERTIES = 500
OUTPUT = "decision"

_WORDS = re.compile(r"[A-Z]+(?![a-z])\d*|[^\W_][^\W_A-Z]*")
_ID_WORDS = ("id", "uuid", "key", "no", "number", "ref")
_TENANT_WORDS = (["tenant"], ["tenant", "id"])
# What the rules read as their own, and the draft's own output.
_RESERVED = ("a", "not", "type", "sum", "count", "min", "max", "avg", "violation", "escalate", "sameAs", OUTPUT)


@dataclass
class Draft:
    # The keys of the input in team.yaml.
    config: dict[str, Any] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    # By property, the name of its datatype, or "object" for a link.
    ranges: dict[str, str] = field(default_factory=dict)
    # The paths that it does not read.
    left_out: list[str] = field(default_factory=list)


def draft_input(shape: Shape, name: str, *, id_path: str = "", within: str = "") -> Draft:
    """For events of this shape, which are called `name`. `within` is the field that holds their content, if any.

    Raises ValueError if no field looks like an id.
    """
    content = shape.fields[within] if within else shape
    start = f"{within}." if within else ""
    id_field = id_path.removeprefix(start) if id_path else _id_field(content, name, any_thing=True)
    if not (id_field or within):
        raise ValueError(
            f"No field looks like the event's id. Name one with --id: {', '.join([*content.fields][:30])}."
        )
    draft = Draft()
    named_by_id = _words(id_field)[:-1] if id_field in content.fields and _is_id(id_field) else []
    of_class = _class(draft, " ".join(named_by_id) or name)
    tenant = next((each for each in _single_values(content) if _words(each) in _TENANT_WORDS), "")
    draft.config = {"tenant_from": start + _step(tenant)} if tenant else {"tenant": "default"}
    draft.config |= {"id": id_path or (start + _step(id_field) if id_field else "id"), "class": of_class}
    draft.config["facts"] = dict(_facts(draft, content, of_class, skip=(id_field, tenant), start=start, at=start))
    return draft


def prefix_for(of_class: str) -> str:
    """Keeps employee 7 apart from claim 7."""
    return f"{'-'.join(_words(of_class))}-"


def has_numeric_ids(shape: Shape, id_field: str) -> bool:
    return id_field in shape.fields and not shape.fields[id_field].has_text


def _facts(
    draft: Draft, shape: Shape, owner: str, *, skip: Sequence[str], start: str = "", at: str
) -> Iterator[tuple[str, object]]:
    used = set[str]()
    for name, inner in shape.fields.items():
        path = _step(name)
        if name in skip:
            continue
        if not inner.is_readable or (not at.removeprefix(start) and len(draft.ranges) >= MOST_PROPERTIES):
            draft.left_out.append(at + path)
            continue
        words = _singular(_words(name)) if inner.is_list else _words(name)
        used.add(property_ := _property(draft, words, owner, inner.kind, used))
        mapping: dict[str, object] = {"from": start + path} | ({"optional": True} if shape.lacks(name) else {})
        if inner.kind == "object":
            mapping |= _individual(draft, inner, name, f"{at}{path}.")
        yield property_, mapping if len(mapping) > 1 else mapping["from"]


def _individual(draft: Draft, shape: Shape, name: str, at: str) -> dict[str, object]:
    mapping: dict[str, object] = {"class": (of_class := _class(draft, name))}
    # An item of a list belongs to its event, and its id is often only its place there.
    if id_field := "" if shape.is_list else _id_field(shape, name, any_thing=False):
        mapping["id"] = _step(id_field)
        mapping |= {"prefix": prefix_for(of_class)} if has_numeric_ids(shape, id_field) else {}
    facts = dict(_facts(draft, shape, of_class, skip=(id_field,), at=at))
    return mapping | {"facts": facts} if facts else mapping


def _id_field(shape: Shape, name: str, *, any_thing: bool) -> str:
    """`id`, or else such as `claimId` for claims. With `any_thing`, the first id of whatever thing will also do."""
    ids = [each for each in _single_values(shape) if _is_id(each) and _words(each) not in _TENANT_WORDS]
    own = (each for each in ids if _words(each)[:-1] in ([], _singular(_words(name)), _words(name), ["event"]))
    return next(own, ids[0] if any_thing and len(ids) == 1 else "")


def _is_id(name: str) -> bool:
    return _words(name)[-1] in _ID_WORDS


def _single_values(shape: Shape) -> list[str]:
    plain = (name for name, each in shape.fields.items() if each.kind in ("string", "decimal") and not each.is_list)
    return [name for name in plain if not shape.lacks(name)]


def _class(draft: Draft, name: str) -> str:
    found = "".join(word.capitalize() for word in _singular(_words(name)))
    found = found if found[0].isupper() and found not in ("Thing", "Nothing") else f"Event{found}"
    draft.classes += [found] * (found not in draft.classes)
    return found


def _property(draft: Draft, words: list[str], owner: str, kind: str, used: set[str]) -> str:
    """Its field's name, unless that is taken, or stands elsewhere for another kind of value."""
    qualified = _camel([*_words(owner), *words])
    for name in (_camel(words), qualified, *(f"{qualified}{n}" for n in range(2, len(draft.ranges) + 3))):
        is_free = name[0].isalpha() and name not in (*_RESERVED, *used, *draft.classes)
        if is_free and draft.ranges.setdefault(name, kind) == kind:
            break
    return name


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name[:100])] or ["field"]


def _singular(words: list[str]) -> list[str]:
    last = re.sub(r"(?<=..)ies$", "y", words[-1])
    return [*words[:-1], re.sub(r"(?<=ss|ch|sh|.x)es$|(?<=..[^sui])s$", "", last)]


def _camel(words: list[str]) -> str:
    return words[0] + "".join(word.capitalize() for word in words[1:])


def _step(name: str) -> str:
    """As JMESPath spells a field."""
    return name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)
