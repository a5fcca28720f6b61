"""From an exception to the problem that a caller is told of."""

from http import HTTPStatus

import structlog
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from veche_consumers.api.oidc.provider import ProviderAway
from veche_pipeline.access.refusals import Busy, NotFound
from veche_pipeline.core.retry import is_transient
from veche_pipeline.steps import observing
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.json_form import to_json
from veche_schemas.v1.api_pb2 import Problem
from veche_schemas.v1.error_pb2 import (
    ERROR_CODE_FORBIDDEN,
    ERROR_CODE_ID_REUSED,
    ERROR_CODE_INTERNAL,
    ERROR_CODE_INVALID,
    ERROR_CODE_STALE,
    ERROR_CODE_UNSPECIFIED,
    ErrorCode,
)

MEDIA_TYPE = "application/problem+json"

_BY_TYPE: dict[type[Failure], int] = {NotFound: 404, Busy: 429}
_BY_CODE = {ERROR_CODE_FORBIDDEN: 403, ERROR_CODE_ID_REUSED: 409, ERROR_CODE_STALE: 409, ERROR_CODE_INTERNAL: 500}

log = structlog.get_logger()


def problem_of(error: Exception) -> Problem:
    """A fault of ours is also logged."""
    match error:
        case Failure(error=found):
            status = _BY_TYPE.get(type(error)) or _BY_CODE.get(found.code, 422)
            return _problem(status, found.message, found.field, found.code)
        case RequestValidationError():
            first = error.errors()[0]
            return _problem(422, first["msg"], str(first["loc"][1]), ERROR_CODE_INVALID)
        case HTTPException():
            return _problem(error.status_code, error.detail)
        case ProviderAway():
            return _problem(503, "The identity provider is away, so Veche cannot check who you are. Keys still work.")
        case TimeoutError():
            return _problem(504, "No answer came in time. The request may still take effect: repeat it with its id.")
        case _ if is_transient(error):
            return _problem(503, "A server that Veche needs is away. Repeat the request with its id.")
    log_fault(error)
    return _problem(500, f"{type(error).__name__}. The server's log has more.", code=ERROR_CODE_INTERNAL)


def log_fault(error: Exception) -> None:
    if isinstance(error, CannotStart):
        log.error("a setting is at fault", cause=str(error))
    else:
        observing.step_crashed("api", "", "", error)


def problem_response(error: Exception) -> Response:
    problem = problem_of(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if isinstance(error, Busy):
        headers["Retry-After"] = str(error.retry_seconds)
    return Response(to_json(problem), problem.status, headers, MEDIA_TYPE)


def _problem(status: int, detail: str, field: str = "", code: ErrorCode.ValueType = ERROR_CODE_UNSPECIFIED) -> Problem:
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, field=field, code=code)
