"""Finds credentials in prose and in configuration. Time is linear in the text."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

_LONGEST_TOKEN = 1024
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,50}-----|[\w\s+/=\\]*)"
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,128}:(?P<secret>[^\s/]{1,256})@(?=[\w\[])")
_AUTHORIZATION = re.compile(r"(?:[Bb]earer|: ?Basic) +(?P<secret>[\w.~+/-]{16,}=*)")
_HINT = re.compile(r"pass|pwd|secret|token|key|kennwort|contrase|пароль|密码|密碼|パスワード")
_NAMED = re.compile(
    r"""(?:(?P<password>pass(?:word|wort|wd|phrase|code)|(?<![a-z])pwd|kennwort|mot\ de\ passe|contraseña|пароль
            |密码|密碼|パスワード)
          |(?<!\[)secret|token|(?:api|access|secret|private|signing|encryption|account)[ _-]?key)
        (?:["']?[ \t]{0,8}(?P<assigned>:=|=>|[:=：])
          |(?:\ (?:for|of|to|on)(?:\ [\w.@'-]{1,40}){1,4}?)?\ (?:is\ now|is|was|ist|lautet|est|es|to):?(?=\s)
          |[是为為は]
          |(?P<bare>\ ))
        [ \t]{0,8}
        (?:(?P<quote>["'`“‘])(?P<quoted>[^\n"'`”’]{4,256})["'`”’]|(?P<word>[!#-&(-_a-~À-ÿ]{4,}))""",
    re.IGNORECASE | re.VERBOSE,
)
# What stands where a secret would: a variable, a call, a template, a path, a link, a mask or our own marker.
_STAND_IN = re.compile(
    r"""\$[{(]|\$[A-Z_]+$|%\w+%|[{<]|\[(?:secret:|redacted)|[*x.•]+$|~?/|\./|\w+://|[A-Za-z_][\w.]*[(\[]
        |[A-Za-z_]+(?:\.[A-Za-z_]+)+$|[A-Z]+(?:_[A-Z]+)+$|[a-z]+(?:[_-][a-z]+)+$|[\d:./-]*[:./-][\d:./-]*$
        |\d+-?[a-z]+$|(?i:(?:sha|aes|argon|pbkdf|base|utf|oauth|rs|hs)-?\d+\w{0,2}$)""",
    re.VERBOSE,
)
_TOKEN = re.compile(r"[\w.:/+=-]{20,}", re.ASCII)
# Formats that detect-secrets does not know.
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Za-z0-9]{16})[\w-]{20}|[sr]k_(?:live|test)_\w{16}"
    r"|AIza[\w-]{35}|github_pat_\w{22}|gh[pousr]_[A-Za-z0-9]{30}|hf_[A-Za-z0-9]{30}|npm_[A-Za-z0-9]{36}"
    r"|veche_[0-9a-f]{8}_[\w-]{43})"
)
_VENDORS = {
    "AWSKeyDetector": "aws-key",
    "AzureStorageKeyDetector": "azure-key",
    "DiscordBotTokenDetector": "discord-token",
    "GitHubTokenDetector": "github-token",
    "GitLabTokenDetector": "gitlab-token",
    "JwtTokenDetector": "jwt",
    "MailchimpDetector": "mailchimp-key",
    "OpenAIDetector": "openai-key",
    "PypiTokenDetector": "pypi-token",
    "SendGridDetector": "sendgrid-key",
    "SlackDetector": "slack-token",
    "SquareOAuthDetector": "square-secret",
    "StripeDetector": "stripe-key",
    "TelegramBotTokenDetector": "telegram-token",
}

Span = tuple[int, int, str]


def _typed_marker(kind: str, _secret: str) -> str:
    return f"[secret:{kind}]"


def redact(text: str, marker: Callable[[str, str], str] = _typed_marker) -> str:
    """Puts a marker, such as [secret:password], in the place of each secret. A second pass changes nothing.

    `marker` is given the secret's type and the secret.
    """
    return replace_spans(text, ((start, end, marker(kind, text[start:end])) for start, end, kind in _secrets(text)))


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap are replaced as one."""
    pieces, done = [], 0
    for start, end, marker in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], marker]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def first_secret(text: str) -> str | None:
    """The type of a secret that the text holds."""
    return next((kind for _, _, kind in _secrets(text)), None)


def _secrets(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from ((*found.span(), "private-key") for found in _PRIVATE_KEY.finditer(text))
    if "://" in text:
        for found in _URL_PASSWORD.finditer(text):
            if not found["secret"].startswith(("$", "{", "<", "[secret:", "***")):
                yield *found.span("secret"), "password"
    if _TOKEN.search(text):
        yield from _tokens(text)
    if "earer " in text or "Basic " in text:
        yield from ((*f.span("secret"), "token") for f in _AUTHORIZATION.finditer(text) if _is_mixed(f["secret"]))
    if _HINT.search(text.lower()):
        yield from _named(text)


def _named(text: str) -> Iterator[Span]:
    at = 0
    while found := _NAMED.search(text, at):
        value = found["quoted"] or found["word"].rstrip(".,;:)?")
        start = found.start("quoted" if found["quote"] else "word")
        if _is_credential(value, found):
            yield start, start + len(value), "password" if found["password"] else "token"
            at = found.end()
        else:
            # In "the password is Secret=x9!", what we passed over may name a secret itself.
            at = max(found.start() + 1, found.end() - 64)


def _is_credential(value: str, found: re.Match[str]) -> bool:
    """Tells "the password is hunter2" from "the password is required"."""
    if len(value) < 4 or _STAND_IN.match(value):
        return False
    if not found["password"]:
        return len(value) >= (8 if found["assigned"] else 12) and _is_mixed(value)
    if found["bare"] is not None:
        return len(value) >= 6 and _is_mixed(value) and not value.isdigit()
    if found["quote"]:
        return True
    ends_line = found.string[found.end() : found.end() + 1] in ("", "\n", "\r")
    is_set = found["assigned"] and (found["assigned"] == "=" or ends_line)
    return _is_mixed(value) or bool(
        is_set and value.lower() not in ("none", "null", "true", "false", "required", "string")
    )


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d|[!#$%&*+@^~].|[a-z][A-Z]", value))


def _tokens(text: str) -> Iterator[Span]:
    for found in _TOKEN.finditer(text):
        token = found[0].rstrip(".:")
        head = token[:_LONGEST_TOKEN]
        if not _is_mixed(head) and not head.isupper() and "AKIA" not in head:
            continue
        for kind, search in _formats():
            if match := search(head):
                yield found.start() + match.start(), found.start() + len(token), kind
                break


@cache
def _formats() -> list[tuple[str, Callable[[str], re.Match[str] | None]]]:
    # Imported late: it takes a tenth of a second, and most texts hold no long token.
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    known = [
        (_VENDORS[detector.__name__], pattern.search)
        for detector in detectors.values()
        if detector.__name__ in _VENDORS
        for pattern in vars(detector)["denylist"]
    ]
    return [*known, ("api-key", _PREFIXED.search)]
