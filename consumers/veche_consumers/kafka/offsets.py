"""Which offsets may be committed while messages finish out of order."""

from dataclasses import dataclass, field


@dataclass
class Offsets:
    """One partition, for as long as this worker owns it."""

    committed: int
    _next: int = 0
    _unsettled: set[int] = field(default_factory=set)

    def begin(self, offset: int) -> None:
        self._unsettled.add(offset)
        self._next = offset + 1

    def settle(self, offset: int) -> None:
        self._unsettled.discard(offset)

    @property
    def committable(self) -> int:
        """Every message before this offset is settled."""
        return min(self._unsettled, default=self._next)
