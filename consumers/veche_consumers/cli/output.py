"""What every command prints with: results on standard output, and progress on standard error."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from google.protobuf.message import Message
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from veche_schemas.json_form import to_dict
from veche_schemas.v1.error_pb2 import Error

AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON Lines instead.")]
InputFile = Annotated[Path, Parameter(allow_leading_hyphen=True)]  # So that `-` can mean standard input.

# Users' text stays text: brackets are no markup, and colons are no emoji.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="replace")  # An ASCII terminal gets question marks, not a traceback.

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str, style: str = "") -> Text:
    """Users' text, without the characters that could steer a terminal."""
    return Text(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), style=style)


def print_json(record: Message | Mapping[str, Any]) -> None:
    fields = to_dict(record) if isinstance(record, Message) else record
    line = json.dumps(fields, ensure_ascii=False)
    if out.is_terminal:
        out.print(plain(line), soft_wrap=True)
    else:
        sys.stdout.buffer.write(line.encode() + b"\n")
        sys.stdout.flush()


def describe(error: Error) -> str:
    return ": ".join(filter(None, (f"line {error.line}" if error.line else "", error.field, error.message)))


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances a bar. The bar is shown only on a terminal."""
    columns = TextColumn(description, markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = out if out.is_terminal else err  # A console keeps its own lines above its own bar.
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not err.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.advance(task, done)
