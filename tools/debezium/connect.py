"""One Kafka Connect process, which runs its connectors until it is stopped."""

import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from tools.kafka.broker import JAVA
from tools.kafka.jars import classpath
from tools.ports import free_port

_POM = Path(__file__).with_name("pom.xml")
_JSON = "org.apache.kafka.connect.json.JsonConverter"
_START_SECONDS = 180


def read_properties(path: Path) -> dict[str, str]:
    lines = (line for line in path.read_text().splitlines() if line.strip() and not line.startswith("#"))
    return dict(line.split("=", 1) for line in lines)


class Connect:
    """A context manager. Each of `connectors` holds one connector's settings."""

    def __init__(self, folder: Path, kafka: str, *connectors: Mapping[str, object]) -> None:
        self._classpath = classpath(_POM)
        folder.mkdir(parents=True, exist_ok=True)
        worker = {
            "bootstrap.servers": kafka,
            "listeners": f"http://127.0.0.1:{free_port()}",
            "offset.storage.file.filename": folder / "offsets",
            "key.converter": _JSON,
            "value.converter": _JSON,
            # The default searches every class of every jar.
            "plugin.discovery": "service_load",
        }
        self._files = [_write(folder / f"{n}.properties", each) for n, each in enumerate((worker, *connectors))]
        self._process: subprocess.Popen[bytes] | None = None
        self.log = folder / "connect.log"

    def wait_until_streaming(self) -> None:
        """Returns when each connector has sent its snapshot and follows the database's log."""
        deadline = time.monotonic() + _START_SECONDS
        while (log := self.log.read_text()).count("Processing messages") < len(self._files) - 1:
            if not self._process or self._process.poll() is not None or " ERROR " in log or time.monotonic() > deadline:
                raise OSError(f"Debezium did not start:\n{log[-3000:]}")
            time.sleep(0.1)

    def __enter__(self) -> Self:
        command = [*JAVA, "-cp", self._classpath, "org.apache.kafka.connect.cli.ConnectStandalone", *self._files]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def _write(path: Path, settings: Mapping[str, object]) -> str:
    path.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return str(path)
