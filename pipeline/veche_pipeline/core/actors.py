"""Who did something, as the records name them: "Olga (key 1a2b3c4d)".

The part in brackets at the end is how Veche knows, and no sender can choose it. The name before it is the sender's own
word on a topic or at the command line. Without a name, that part stands alone: "topic veche.tasks".
"""

import os
import pwd
from functools import cache

from veche_pipeline.core.names import LONGEST_NAME


def actor(name: str, via: str) -> str:
    """A long name is cut, so that the whole can still serve as a name."""
    name = name[: max(0, LONGEST_NAME - len(via) - len(" ()"))].rstrip()
    return f"{name} ({via})" if name else via[:LONGEST_NAME]


def of_topic(topic: str) -> str:
    return f"topic {topic}"


def of_input(name: str) -> str:
    return f"input {name}"


def command_line(by: str | None = None) -> str:
    """Whoever runs this process, or `by` on their word."""
    return actor(*command_line_parts(by))


def command_line_parts(by: str | None = None) -> tuple[str, str]:
    return (by, f"command line of {_login()}") if by else (_login(), "command line")


@cache
def _login() -> str:
    """From the system, since anyone can set $USER. A container's user often has only a number."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid {os.getuid()}"
