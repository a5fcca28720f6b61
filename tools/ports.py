"""Loopback ports for servers that tests and benchmarks start."""

import random
import socket

# Below the range that the kernel gives to outgoing connections, one of which could take the port during a restart.
_UNTRIED = random.SystemRandom().sample(range(20_000, 32_000), k=12_000)


def free_port() -> int:
    """A port that is free now, and that this process has not been given before."""
    while True:
        port = _UNTRIED.pop()
        if not listening(port):
            return port


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
