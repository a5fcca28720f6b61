"""Several brokers, each of which is also a controller."""

import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from tools.kafka.broker import Broker


class Cluster:
    """A context manager. With three brokers, it goes on serving while one is down."""

    def __init__(self, folder: Path, size: int) -> None:
        self.brokers = [Broker(folder / f"broker-{number}") for number in range(1, size + 1)]
        voters = [f"{number}@{broker.listener('controller')}" for number, broker in enumerate(self.brokers, 1)]
        shared = {
            "controller.quorum.voters": ",".join(voters),
            # Spread, so that the loss of any broker takes some group's coordinator with it.
            "offsets.topic.num.partitions": size,
            "offsets.topic.replication.factor": size,
            # A broker that comes back leads its partitions again at once, and not five minutes later.
            "leader.imbalance.check.interval.seconds": 2,
            "min.insync.replicas": max(1, size - 1),
        }
        cluster_id = secrets.token_hex(11)
        for number, broker in enumerate(self.brokers, 1):
            broker.join(cluster_id, shared | {"node.id": number})

    @property
    def address(self) -> str:
        return ",".join(broker.address for broker in self.brokers)

    def start(self) -> None:
        self._all_at_once(Broker.start)

    def kill(self) -> None:
        self._all_at_once(Broker.kill)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _all_at_once(self, act: Callable[[Broker], None]) -> None:
        """No broker is ready until most of the controllers run."""
        with ThreadPoolExecutor(len(self.brokers)) as threads:
            list(threads.map(act, self.brokers))
