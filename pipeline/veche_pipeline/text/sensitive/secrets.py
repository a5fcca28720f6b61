"""Finds credentials in prose and in configuration. Time is linear in the text."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from veche_pipeline.text.sensitive.credentials import is_mixed, is_name, is_stand_in
from veche_pipeline.text.sensitive.passwords import passwords
from veche_pipeline.text.sensitive.spans import Span, replace_spans

_LONGEST_TOKEN = 1024
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,50}-----|[\w\s+/=\\]*)"
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,128}:(?P<secret>[^\s/]{1,256})@(?=[\w\[])")
_AUTHORIZATION = re.compile(r"(?:[Bb]earer|: ?Basic) +(?P<secret>[\w.~+/-]{16,}=*)")
_HINT = re.compile(r"secret|token|key")
_NAMED = re.compile(
    r"""(?P<name>(?<!\[)secret|token|(?:api|access|secret|private|signing|encryption|account)[ _-]?key)
        (?:["']?[ \t]{0,8}(?P<assigned>:=|=>|[:=：])
          |(?:\ (?:for|of|to|on)(?:\ [\w.@'-]{1,40}){1,4}?)?\ (?:is\ now|is|was|ist|lautet|est|es|é|è|to):?(?=\s)
          |[是为為は]
          |\ )
        [ \t]{0,8}
        (?=["'`“‘](?P<quoted>[^\n"'`”’]{4,256})["'`”’]|(?P<word>[!#-&(-_a-~À-ÿ]{4,1024}))""",
    re.IGNORECASE | re.VERBOSE,
)
# What makes a token or a secret a credential, whatever its value looks like.
_GRANTING = re.compile(
    r"(?:api|access|auth\w{0,10}|bearer|session|refresh|client|bot|app|admin|deploy|webhook|jwt|shared|git\w{3}|slack)"
    r"[ _-]?$",
    re.IGNORECASE,
)
_NOT_GRANTING = re.compile(r"(?:design|css|colou?r|theme|style|spacing|typography|lexer|parser)[ _-]?$", re.IGNORECASE)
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


# What stands for a secret: its kind, and its number if the task has several.
MARKER = re.compile(r"\[secret:([\w-]+?)(?:-(\d{1,9}))?\]")


def _typed_marker(kind: str, _secret: str) -> str:
    return f"[secret:{kind}]"


def redact(text: str, marker: Callable[[str, str], str] = _typed_marker) -> str:
    """Puts a marker, such as [secret:password], in the place of each secret. A second pass changes nothing.

    `marker` is given the secret's type and the secret.
    """
    return replace_spans(text, ((start, end, marker(kind, text[start:end])) for start, end, kind in _secrets(text)))


def first_secret(text: str) -> str | None:
    """The type of a secret that the text holds."""
    return next((kind for _, _, kind in _secrets(text)), None)


def secret_in_names(names: Iterable[str]) -> str | None:
    """The same for the names of individuals. In urn:token:Ab12cd34 or an ARN, a colon only parts the name."""
    return first_secret("\n".join(name if "://" in name else name.replace(":", "/") for name in names))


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
        yield from ((*f.span("secret"), "token") for f in _AUTHORIZATION.finditer(text) if is_mixed(f["secret"]))
    if _HINT.search(text.lower()):
        yield from _named(text)
    yield from passwords(text)


def _named(text: str) -> Iterator[Span]:
    for found in _NAMED.finditer(text):
        value = found["quoted"] or found["word"].rstrip(".,;:)?")
        if len(value) >= (8 if found["assigned"] else 12) and _is_credential(value, found):
            start = found.start("quoted" if found["quoted"] else "word")
            yield start, start + len(value), "token"


def _is_credential(value: str, found: re.Match[str]) -> bool:
    """Tells "the access token is mySecret2024" from "the design token is colorPrimary500"."""
    name, before = found["name"], found.string[max(0, found.start() - 16) : found.start()]
    if not is_mixed(value) or is_stand_in(value) or _NOT_GRANTING.search(before):
        return False
    is_vague = name.lower() == "token" or (name.lower() == "secret" and not found["assigned"])
    is_granting = name.isupper() or _GRANTING.search(before)
    return bool(is_granting) or not is_vague or not is_name(value)


def _tokens(text: str) -> Iterator[Span]:
    for found in _TOKEN.finditer(text):
        token = found[0].rstrip(".:")
        head = token[:_LONGEST_TOKEN]
        if not is_mixed(head) and not head.isupper() and "AKIA" not in head:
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
