"""The envelope of Debezium's change events."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from veche_schemas.errors import Invalid

Row = dict[str, Any]

CREATE, UPDATE, DELETE, SNAPSHOT, TRUNCATE, MESSAGE = OPERATIONS = tuple("cudrtm")

_WHOLE_NUMBER = re.compile(r"([0-9]{1,19})(?:\.0+)?").fullmatch
# By connector, the fields of `source` that give a change's place in the database's log.
_LOG_FIELDS = {
    "postgresql": ("lsn",),
    "mysql": ("file", "pos", "row"),
    "mariadb": ("file", "pos", "row"),
    "sqlserver": ("commit_lsn", "change_lsn", "event_serial_no"),
    "oracle": ("scn",),
}


class ChangeEnvelope(NamedTuple):
    operation: str
    before: Row | None
    after: Row | None
    # When the connector wrote the event, and when the database made the change, in milliseconds since 1970.
    emitted_ms: int | None
    changed_ms: int | None
    # Sorts as the database's log does.
    log_position: str | None


def read_envelope(payload: object) -> ChangeEnvelope:
    """Raises Invalid."""
    if not isinstance(payload, dict) or "op" not in payload:
        advice = "If the connector flattens its events, give the input `format: json`."
        raise Invalid(f"is missing, so this is not a Debezium change event. {advice}", field="op")
    if (operation := payload["op"]) not in OPERATIONS:
        raise Invalid(f"must be one of {', '.join(OPERATIONS)}", field="op")
    source, before, after = (_object(payload.get(name)) for name in ("source", "before", "after"))
    source = source or {}
    place = [source.get(name) for name in _LOG_FIELDS.get(str(source.get("connector")), ("lsn",))]
    log_position = None if None in place else "/".join([ascii(part)[:60].zfill(20) for part in place])
    return ChangeEnvelope(operation, before, after, _time(payload), _time(source), log_position)


def _object(value: object) -> Row | None:
    return value if isinstance(value, dict) else None


def _time(fields: Row) -> int | None:
    """A tool that rewrote the file may have made it text, or given it a decimal point."""
    if isinstance(found := fields.get("ts_ms"), str | Decimal) and (whole := _WHOLE_NUMBER(str(found))):
        found = int(whole[1])
    return found if type(found) is int and 0 < found < 2**62 else None
