"""Errors, named for the response that they need."""

from collections.abc import Sequence

from veche_schemas.v1.error_pb2 import ERROR_CODE_INVALID, Error, ErrorCode


class Failure(Exception):
    """Trying again cannot help: end the task, part or record with `error`, and go on with the others."""

    # The memories that the message quotes, and the revision read. Whoever stores the message owes them their erasure.
    memory_ids: Sequence[str] = ()
    revision = 0

    def __init__(self, code: ErrorCode.ValueType, message: str, *, field: str = "") -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.error = Error(code=code, message=message, field=field)


class Invalid(Failure):
    """The sender's input is at fault."""

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(ERROR_CODE_INVALID, message, field=field)


class Unavailable(Exception):
    """A server is away or busy: wait and try again."""


class CannotStart(Exception):
    """A setting, a file or a team is unusable. The message names it and says what to fix."""
