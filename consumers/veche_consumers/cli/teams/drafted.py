"""The files of a new team that reads events like those of a sample."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from veche_consumers.cli.teams.samples import MOST_SAMPLES, SAMPLES_FOLDER
from veche_pipeline.formats import connect, debezium
from veche_pipeline.formats.decoding import Decoded
from veche_pipeline.formats.event_files import records_in
from veche_pipeline.teams.config import CONFIG_FILE
from veche_pipeline.teams.inputs.drafting import OUTPUT, Draft, draft_input, has_numeric_ids, prefix_for
from veche_pipeline.teams.inputs.shapes import shape_of
from veche_pipeline.teams.team import RULE_TESTS_FILE
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.files import read_bytes

_CONFIG = """\
output:
  {output}:
    description: What to do with the event. If the rules prove both, the earlier choice wins.
    choices: [review, accept]
    ask: {output}(?task, ?value)

# A field that is named here must be in every event, unless it is optional. Remove those that your rules do not need.
inputs:
  {name}:
    # topic: {name}
{results}{keys}"""
_ONTOLOGY = """\
@prefix :     <https://example.org/{name}#> .
@prefix owl:  <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd:  <http://www.w3.org/2001/XMLSchema#> .

<https://example.org/{name}> a owl:Ontology .

# The events state these.
{declarations}

# The rules conclude in these.
:{output} a owl:DatatypeProperty ; rdfs:range xsd:string .
"""


class _Dumper(yaml.SafeDumper):
    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        """A field's few keys go on one line."""
        return super().represent_mapping(tag, mapping, flow_style=mapping.get("optional") is True and len(mapping) == 2)


class DraftedTeam(NamedTuple):
    files: dict[str, bytes]
    input: str
    sample: str
    draft: Draft


def draft_team(path: Path, id_path: str) -> DraftedTeam:
    """Raises CannotStart."""
    content = read_bytes(path)
    name = re.sub(r"[^a-z0-9]+", "-", path.name.lower().partition(".")[0]).lstrip("-0123456789")[:40].rstrip("-")
    name = name or "events"
    samples = [*islice(_samples(content, path), MOST_SAMPLES)]
    if not samples:
        raise CannotStart(f"{path} holds no event.")
    try:
        draft = _draft(samples, name, id_path)
    except (ValueError, Invalid) as error:
        raise CannotStart(f"{path}: {error}") from None
    of_class = draft.config["class"]
    texts = {
        CONFIG_FILE: _config(name, draft),
        f"{name}.ttl": _ONTOLOGY.format(name=name, output=OUTPUT, declarations="\n".join(_declarations(draft))),
        f"{name}.swrl": _rules(draft),
        RULE_TESTS_FILE: f"every event is accepted:\n  given: {of_class}(e)\n  output: {{{OUTPUT}: accept}}\n",
    }
    sample = f"{SAMPLES_FOLDER}/{name}{'.avro' if samples[0].avro_schema else '.json'}"
    return DraftedTeam({file: text.encode() for file, text in texts.items()} | {sample: content}, name, sample, draft)


def _samples(content: bytes, path: Path) -> Iterator[Decoded]:
    for line, record in records_in(BytesIO(content), path):
        if isinstance(record, Invalid):
            raise CannotStart(f"{path}: line {line}: {record}")
        if isinstance(record, bytes):
            raise CannotStart(f"{path} is one binary message. A sample is JSON, or an Avro container file.")
        yield record if isinstance(record, Decoded) else Decoded(record)


def _draft(samples: list[Decoded], name: str, id_path: str) -> Draft:
    shape = shape_of(connect.unwrapped(each.event)[0] for each in samples)
    if {"op", "source"} <= shape.fields.keys() and shape.fields.keys() & {"before", "after"}:
        shape = shape_of(row for each in samples for row in _rows(each))
        draft = draft_input(shape, name, id_path=id_path)
        if has_numeric_ids(shape, draft.config["id"]):
            draft.config["prefix"] = prefix_for(draft.config["class"])
        kind: dict[str, Any] = {"format": "debezium", "into": "memory"}
    elif "specversion" in shape.fields:
        if "data" not in shape.fields or shape.fields["data"].kind != "object":
            raise ValueError("A draft needs CloudEvents whose `data` is an object.")
        draft, kind = draft_input(shape, name, id_path=id_path, within="data"), {"format": "cloudevents"}
    else:
        draft = draft_input(shape_of(each.event for each in samples), name, id_path=id_path)
        kind = {"format": "avro"} if samples[0].avro_schema else {}
    facts = draft.config.pop("facts")
    draft.config = kind | draft.config | {"facts": facts}
    return draft


def _rows(sample: Decoded) -> Iterator[object]:
    payload, schema = connect.unwrapped(sample.event)
    schema = connect.schema_from_avro(sample.avro_schema) if sample.avro_schema else schema
    if row := debezium.read_envelope(payload).after:
        columns = connect.field_schemas(connect.field_schemas(schema).get("after"))
        for column, value in row.items():
            with suppress(ValueError):  # The check of the samples names it.
                row[column] = connect.decoded(value, columns.get(column, {}))
        yield row


def _config(name: str, draft: Draft) -> str:
    written = yaml.dump(draft.config, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    keys = written.split("\n")[:-1]
    results = "" if "into" in draft.config else f"    # results: {name}.decisions\n"
    return _CONFIG.format(name=name, output=OUTPUT, results=results, keys="".join(f"    {line}\n" for line in keys))


def _declarations(draft: Draft) -> Iterator[str]:
    yield from (f":{name} a owl:Class ." for name in draft.classes)
    for name, kind in draft.ranges.items():
        declared = "owl:ObjectProperty" if kind == "object" else f"owl:DatatypeProperty ; rdfs:range xsd:{kind}"
        yield f":{name} a {declared} ."


def _rules(draft: Draft) -> str:
    of_class = draft.config["class"]
    numbers = (name for name in draft.config["facts"] if draft.ranges[name] == "decimal")
    example = f'# large: {next(numbers, "amount")}(?e, ?n) ^ ?n > 1000 -> {OUTPUT}(?e, "review")'
    return f'# Your rules go here, such as:\n{example}\n\naccept: {of_class}(?e) -> {OUTPUT}(?e, "accept")\n'
