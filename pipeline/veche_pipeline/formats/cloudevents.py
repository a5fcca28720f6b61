"""CloudEvents 1.0. The structured and the binary mode give the same event: its attributes, as text, and `data`."""

from base64 import b64decode
from typing import Any, NamedTuple

from veche_pipeline.formats.framing import Headers
from veche_pipeline.formats.json_events import decode_json
from veche_schemas.errors import Invalid

ATTRIBUTE_PREFIX = "ce_"

_REQUIRED = ("specversion", "id", "source", "type")
_STRUCTURED = "application/cloudevents"


class Envelope(NamedTuple):
    event: dict[str, Any]
    encoded: bytes | None
    """Its data, where that is still to be decoded."""

    @property
    def media_type(self) -> str:
        return _media_type(self.event.get("datacontenttype") or "application/json")


def open_message(value: bytes | None, headers: Headers) -> Envelope:
    """Raises Invalid."""
    texts = {name.lower(): each.decode(errors="surrogateescape") for name, each in headers if each is not None}
    content_type = texts.get("content-type", "")
    if _media_type(content_type).startswith(_STRUCTURED):
        if _media_type(content_type) != f"{_STRUCTURED}+json":
            raise Invalid(f"a structured CloudEvent must be one event in {_STRUCTURED}+json", field="content-type")
    elif f"{ATTRIBUTE_PREFIX}specversion" in texts:
        event = {
            name.removeprefix(ATTRIBUTE_PREFIX): text
            for name, text in texts.items()
            if name.startswith(ATTRIBUTE_PREFIX) and name != f"{ATTRIBUTE_PREFIX}data"
        }
        return Envelope(_checked(event | ({"datacontenttype": content_type} if content_type else {})), value or None)
    return open_structured(decode_json(value or b""))


def open_structured(event: object) -> Envelope:
    """Raises Invalid."""
    if not isinstance(event, dict):
        raise Invalid("a CloudEvent is an object")
    for name, attribute in event.items():
        if name != "data" and isinstance(attribute, int):
            event[name] = str(attribute).lower()
    encoded = _checked(event).pop("data_base64", None)
    try:
        return Envelope(event, None if encoded is None else b64decode(encoded, validate=True))
    except (ValueError, TypeError):
        raise Invalid("is not Base64", field="data_base64") from None


def _checked(event: dict[str, Any]) -> dict[str, Any]:
    for name in _REQUIRED:
        if not event.get(name):
            raise Invalid(f"a CloudEvent needs this attribute, in its JSON or as the header ce_{name}", field=name)
    return event


def _media_type(content_type: object) -> str:
    return str(content_type).partition(";")[0].strip().lower()
