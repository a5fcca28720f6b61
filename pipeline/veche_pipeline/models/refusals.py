"""What a provider's error reply means: whether to wait, and what to tell the operator."""

from dataclasses import dataclass

from pydantic import BaseModel, TypeAdapter, ValidationError

_WORTH_WAITING_FOR = frozenset({408, 409, 429})
_NO_CREDIT = "The account is out of credit or over its spending limit. Check the provider's billing page."
_ADVICE = {
    401: "Check the API key.",
    402: _NO_CREDIT,
    403: "Check the API key.",
    404: "Check the model's name, and that the URL ends as the provider says, usually in /v1.",
    413: "The request is too large for it.",
}
# A 429 that says one of these is no rate limit. Gemini words its limit for a minute as an exceeded quota too, so
# that phrase would not tell them apart.
_LASTING = {
    "insufficient_quota": _NO_CREDIT,
    "credit_balance_exhausted": _NO_CREDIT,
    "spend_limit_exceeded": _NO_CREDIT,
    "usage_limit_exceeded": _NO_CREDIT,
    "PerDay": "The account has used its quota for the day.",
    "Request too large": "One request is above the account's limit of tokens a minute.",
}


@dataclass
class Refused(Exception):
    """The server answered with an error."""

    status: int
    body: str

    @property
    def is_transient(self) -> bool:
        return self.status >= 500 or (self.status in _WORTH_WAITING_FOR and not self._lasting_cause)

    @property
    def explanation(self) -> str:
        """Such as "answered 401. Check the API key." It has none of the server's words, which may repeat the key."""
        cause = self._lasting_cause
        status = f"{self.status} ({cause})" if cause else self.status
        return f"answered {status}. {_LASTING.get(cause) or _ADVICE.get(self.status, '')}".strip()

    @property
    def _lasting_cause(self) -> str:
        return next((sign for sign in _LASTING if self.status == 429 and sign in self.body), "")


class StatedError(BaseModel):
    message: str
    code: int | str | None = None


class _ErrorBody(BaseModel):
    error: StatedError


_ERROR_BODY: TypeAdapter[_ErrorBody | tuple[_ErrorBody]] = TypeAdapter(_ErrorBody | tuple[_ErrorBody])


def stated_error(body: str) -> StatedError | None:
    """None when the body is not in the usual form. Gemini wraps that in a list."""
    try:
        read = _ERROR_BODY.validate_json(body)
    except ValidationError:
        return None
    return (read[0] if isinstance(read, tuple) else read).error
