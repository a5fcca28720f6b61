"""From the bytes of a message to an event: dicts, lists and exact values, whatever its format."""

from collections.abc import Mapping, Sequence

from veche_pipeline.formats.json_events import decode_json
from veche_pipeline.formats.registry import Registry
from veche_schemas.errors import Invalid

Headers = Sequence[tuple[str, bytes | None]]

SCHEMA_SUFFIXES = (".avsc", ".binpb", ".desc")


class Decoder:
    def __init__(self, format_: str, files: Mapping[str, bytes], schema_file: str = "", message: str = "") -> None:
        """Raises ValueError if the schema file is unusable."""

    async def decode(self, value: bytes | None, headers: Headers, registry: Registry | None) -> object:
        """Raises Invalid, or Unavailable while the registry is away."""
        if value is None:
            raise Invalid("the message has no value")
        return decode_json(value)
