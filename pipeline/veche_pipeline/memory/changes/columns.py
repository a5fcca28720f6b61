"""Gets a row's columns ready for the mapping, and maps a row of which some columns are missing."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from veche_pipeline.formats import connect
from veche_pipeline.formats.connect import Schema
from veche_pipeline.formats.debezium import Row
from veche_pipeline.formats.json_events import decode_json
from veche_pipeline.teams.inputs.mapping import Input
from veche_schemas.errors import Invalid

if TYPE_CHECKING:
    from veche_pipeline.teams.inputs.config import FactField
    from veche_pipeline.teams.team import Team

_NAME = re.compile(r'"((?:[^"\\]|\\.)*)"|([A-Za-z_]\w*)')
_LOOKS_INSIDE = re.compile(r"(\w+)[.\[]")


class Columns:
    """The columns that an input reads. Others are left alone, so nothing in them can spoil a row."""

    def __init__(self, mapping: Input, team: Team) -> None:
        config = mapping.config
        self._mapping, self._team = mapping, team
        self._of_property = {name: _names_in(field.path) for name, field in config.facts.items()}
        others = [
            config.id,
            config.tenant_from,
            *(each.path for each in (config.user, config.project, config.owner) if each),
        ]
        self._naming = set().union(*(_names_in(path) for path in others if path))
        self._read = self._naming.union(*self._of_property.values())
        self._documents = {
            found[1]
            for field in config.facts.values()
            if (found := _LOOKS_INSIDE.match(field.path + ("." if field.facts or field.id else "")))
        }
        self._assumed = {
            field.path: assumed
            for name, field in config.facts.items()
            if (assumed := _assumed_encoding(name, field, team, is_debezium=config.format == "debezium"))
        }
        self._partial: dict[tuple[str, ...], Input] = {(): mapping}

    def decode(self, row: Row, schema: Schema | None, *, only_names: bool = False) -> Row:
        """With `only_names`, just the columns that say which row it is, and whose. Raises Invalid."""
        if schema is None and not (self._documents or self._assumed):
            return row
        row, schemas = dict(row), connect.field_schemas(schema)
        for name in (self._naming if only_names else self._read) & row.keys():
            try:
                if name in schemas:
                    row[name] = connect.decoded(row[name], schemas[name])
                elif name in self._assumed and not connect.is_unavailable(row[name]):
                    row[name] = self._assumed[name](row[name])
                # A JSON column travels as text.
                if name in self._documents and type(row[name]) is str and not connect.is_unavailable(row[name]):
                    row[name] = decode_json(row[name].encode(errors="surrogatepass"))
            except Invalid:
                raise Invalid("holds text that is not JSON, so no path leads into it", field=name) from None
            except ValueError as error:
                raise Invalid(str(error), field=name) from None
        return row

    def unavailable(self, row: Row) -> list[str]:
        return [name for name in self._read if connect.is_unavailable(row.get(name))]

    def properties_from(self, columns: Sequence[str]) -> tuple[str, ...]:
        """Raises Invalid if one of the columns says which row it is, or whose."""
        if naming := self._naming.intersection(columns):
            raise Invalid("was left out of the event. Give the table REPLICA IDENTITY FULL.", field=min(naming))
        return tuple(name for name, read in self._of_property.items() if not read.isdisjoint(columns))

    def mapping_without(self, properties: tuple[str, ...]) -> Input:
        if properties not in self._partial:
            config = self._mapping.config
            kept = {name: field for name, field in config.facts.items() if name not in properties}
            self._partial[properties] = Input(
                self._mapping.name, config.model_copy(update={"facts": kept}), self._team.ontology, self._team.files
            )
        return self._partial[properties]


def _assumed_encoding(
    name: str, field: FactField, team: Team, *, is_debezium: bool
) -> Callable[[object], object] | None:
    """How to read a value that no schema explains, from the input and the property's range."""
    if field.scale is not None:
        return partial(connect.assumed_decimal, scale=field.scale)
    datatypes = team.ontology.reader.datatypes_of(team.ontology.vocabulary.a_property(name).name)
    return connect.ASSUMED.get(datatypes[0].kind) if is_debezium and datatypes and not field.unit else None


def _names_in(path: str) -> set[str]:
    """Every column that the path may read, and perhaps names that are none."""
    return {quoted or bare for quoted, bare in _NAME.findall(path)}
