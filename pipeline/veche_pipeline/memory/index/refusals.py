"""What a Qdrant server's refusals ask of us."""

import structlog
from pydantic import BaseModel, ValidationError
from qdrant_client.http.exceptions import UnexpectedResponse

from veche_schemas.errors import CannotStart, Failure, Unavailable
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL

# A collection that was lost, a timeout, a race with another process, and a rate limit.
_PASSING = (404, 408, 409, 429)
_LONGEST_EXPLANATION = 300

log = structlog.get_logger()


class _Status(BaseModel):
    error: str


class _Reply(BaseModel):
    status: _Status


def error_for(response: UnexpectedResponse) -> Exception:
    """With Qdrant's own explanation, which cannot quote a user, since no text is sent there."""
    status = response.status_code or 500
    message = f"Qdrant answered HTTP {status}{_explanation(response.content)}"
    if status in (401, 403):
        return CannotStart(f"VECHE_QDRANT_KEY: {message}")
    log.warning("Qdrant refused a request", cause=message)
    return Unavailable(message) if status in _PASSING or status >= 500 else Failure(ERROR_CODE_INTERNAL, message)


def _explanation(content: bytes) -> str:
    """A proxy in between answers in some other form."""
    try:
        return f": {_Reply.model_validate_json(content).status.error[:_LONGEST_EXPLANATION]}"
    except ValidationError:
        return "."
