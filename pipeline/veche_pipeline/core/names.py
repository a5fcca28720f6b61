"""What may serve as an id, a tenant, a user or any other name."""

import re

from google.protobuf.message import Message

from veche_schemas.errors import Invalid

LONGEST_NAME = 200
DEFAULT_NAME = "default"  # What the team is called that decides the tasks which name none.

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def require_names(message: Message, *fields: str) -> None:
    for field in fields:
        check_name(getattr(message, field), field, required=True)


def check_name(name: str, field: str, *, required: bool = False) -> None:
    if required and not name.strip():
        raise Invalid("is required", field=field)
    if len(name) > LONGEST_NAME:
        raise Invalid(f"is longer than {LONGEST_NAME} characters", field=field)
    if _CONTROL.search(name):
        raise Invalid("holds a control character", field=field)
    if name != name.strip():
        raise Invalid("begins or ends with a space", field=field)
