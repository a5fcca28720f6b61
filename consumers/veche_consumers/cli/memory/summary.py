"""What `veche memory add` shows of its receipts."""

from collections import Counter
from collections.abc import Iterable

from veche_consumers.cli.memory import display
from veche_consumers.cli.output import err, out, print_json
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, MemoryStatus, Receipt

_SHOWN = 40


class Summary:
    """It keeps only what it may show, so its size does not grow with the file."""

    def __init__(self, *, as_json: bool, usual: Iterable[MemoryStatus.ValueType] = (MEMORY_STATUS_ACTIVE,)) -> None:
        """Of a long run, receipts with a `usual` status are only counted."""
        self._as_json, self._usual = as_json, set(usual)
        self._counts: Counter[str] = Counter()
        self._first: list[Receipt] = []
        self._errors: list[Receipt] = []
        self._unusual: list[Receipt] = []
        self._worth_a_look = 0

    def add(self, receipt: Receipt) -> None:
        if self._as_json:
            print_json(receipt)
        self._counts[display.status_name(receipt)] += 1
        _keep(self._first, receipt)
        if receipt.HasField("error") or receipt.status not in self._usual:
            self._worth_a_look += 1
            _keep(self._errors if receipt.HasField("error") else self._unusual, receipt)

    def finish(self, ending: str = "") -> int:
        """Shows it, and returns the exit status."""
        if not self._as_json:
            self._draw(ending)
        return int(bool(self._errors))

    def _draw(self, ending: str) -> None:
        total = self._counts.total()
        if shown := self._first if total <= _SHOWN else [*self._errors, *self._unusual][:_SHOWN]:
            out.print(display.receipts_table(shown))
        if (more := self._worth_a_look - _SHOWN) > 0:
            err.print(f"… and {more:,} more that are not active. --json lists every one.", style="dim")
        summary = ": ".join(filter(None, [display.count(total, "record"), display.tally(self._counts)]))
        out.print(f"{summary}. {ending}".strip(), style="bold")
        if self._counts["pending"]:
            err.print("`veche memory review --tenant NAME` shows what waits.", style="dim")


def _keep(receipts: list[Receipt], receipt: Receipt) -> None:
    if len(receipts) < _SHOWN:
        receipts.append(receipt)
