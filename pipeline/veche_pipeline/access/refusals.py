"""Refusals that only a caller who waits for an answer can get."""

from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_ID_REUSED, ERROR_CODE_LIMIT


class NotFound(Invalid):
    """What is not the caller's to see gets the very answer of what does not exist."""

    def __init__(self, what: str, *, field: str = "id") -> None:
        super().__init__(f"There is no such {what}.", field=field)


class Busy(Failure):
    """The caller is past a limit that time will lift."""

    def __init__(self, message: str, *, retry_seconds: int) -> None:
        super().__init__(ERROR_CODE_LIMIT, message)
        self.retry_seconds = retry_seconds


class IdTaken(Failure):
    def __init__(self, message: str = "This id already belongs to a task with other content.") -> None:
        super().__init__(ERROR_CODE_ID_REUSED, message, field="id")
