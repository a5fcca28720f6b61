"""Memories, receipts and changes, drawn for people."""

from collections.abc import Iterable, Mapping
from datetime import UTC

from google.protobuf.timestamp_pb2 import Timestamp
from rich.table import Column, Table
from rich.text import Text

from veche_consumers.cli.output import describe, plain
from veche_pipeline.memory.store.scopes import NARROWINGS
from veche_schemas.enums import short_name
from veche_schemas.json_form import to_dict
from veche_schemas.v1.memory_pb2 import SENSITIVITY_INTERNAL, Change, Memory, Receipt
from veche_schemas.v1.rules_pb2 import Fact

_COLOURS = {
    "active": "green",
    "pending": "yellow",
    "refused": "red",
    "invalid": "red",
    "retracted": "red",
    "erased": "magenta",
}
_EXCERPT = 240


def table(*headers: str) -> Table:
    """An id is never cut short. It wraps, like the last column, when room is short."""
    *narrow, last = headers
    columns = [Column(header, no_wrap=header not in ("Id", "Scope", "By"), overflow="fold") for header in narrow]
    return Table(*columns, Column(last, overflow="fold"), box=None, header_style="dim", pad_edge=False)


def fields(rows: Iterable[tuple[str, Text | str]]) -> Table:
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for name, value in rows:
        if value:
            grid.add_row(name, plain(value) if isinstance(value, str) else value)
    return grid


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def memories(number: int) -> str:
    return count(number, "memory", "memories")


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def status_name(holder: Memory | Receipt | Change) -> str:
    return "invalid" if isinstance(holder, Receipt) and holder.HasField("error") else short_name(holder, "status")


def status(holder: Memory | Receipt | Change) -> Text:
    name = status_name(holder)
    return Text(name, _COLOURS.get(name, "dim"))


def when(moment: Timestamp) -> str:
    return f"{moment.ToDatetime(UTC):%Y-%m-%d %H:%M}"


def scope(memory: Memory) -> str:
    return ", ".join(f"{part} {getattr(memory, part)}" for part in NARROWINGS if getattr(memory, part)) or "everyone"


def excerpt(memory: Memory, style: str = "") -> Text:
    text = " ".join(memory.text.split())
    shown = plain(text if len(text) <= _EXCERPT else text[: _EXCERPT - 1] + "…", style)
    if memory.sensitivity > SENSITIVITY_INTERNAL:
        shown.append(f" ({short_name(memory, 'sensitivity')})", "magenta")
    return shown


def triple(fact: Fact) -> str:
    return f"{fact.subject} {fact.predicate} {fact.object or to_dict(fact).get('value')}"


def explanation(change: Change) -> Text:
    return plain(change.reason) + (plain(f" “{change.note}”", "italic") if change.note else Text())


def memories_table(listed: Iterable[Memory], *, with_status: bool) -> Table:
    drawn = table("Id", *["Status"] * with_status, "Kind", "Scope", "Memory")
    for memory in listed:
        about = short_name(memory, "kind"), plain(scope(memory), "dim")
        drawn.add_row(plain(memory.id), *[status(memory)] * with_status, *about, excerpt(memory))
    return drawn


def receipts_table(receipts: Iterable[Receipt]) -> Table:
    drawn = table("Id", "Status", "Why")
    for receipt in receipts:
        why = describe(receipt.error) if receipt.HasField("error") else receipt.reason
        drawn.add_row(plain(receipt.id), status(receipt), plain(why))
    return drawn


def changes_table(changes: Iterable[Change], *, with_ids: bool = True) -> Table:
    drawn = table("Rev", "When (UTC)", *["Id"] * with_ids, "Status", "By", "Why")
    for change in changes:
        ids = [plain(change.id)] * with_ids
        drawn.add_row(
            str(change.revision), when(change.at), *ids, status(change), plain(change.actor), explanation(change)
        )
    return drawn
