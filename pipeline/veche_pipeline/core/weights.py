"""How a limit on the number of tasks or messages also bounds their memory."""

UNIT_BYTES = 32 * 1024


def weight_of(size_bytes: int) -> int:
    """A task or a message counts once, and once more for each unit of its size."""
    return 1 + size_bytes // UNIT_BYTES
