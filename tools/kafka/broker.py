"""One broker, which is also its own controller."""

import secrets
import subprocess
import time
from pathlib import Path
from typing import Self

from tools.certificates import issue
from tools.kafka.jars import classpath
from tools.ports import free_port, listening

_START_SECONDS = 180
_PROTOCOLS = {
    "plain": "PLAINTEXT",
    "controller": "PLAINTEXT",
    "tls": "SSL",
    "mtls": "SSL",
    "scram": "SASL_SSL",
    "oauth": "SASL_SSL",
}
JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
_QUIET = [
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
]
_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAIN",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "log.cleaner.dedupe.buffer.size": 2**21,
    "log.index.size.max.bytes": 2**18,
    # A killed broker cannot register again until its old session has expired.
    "broker.session.timeout.ms": 6000,
    "broker.heartbeat.interval.ms": 500,
}


class Broker:
    """A context manager. In between it can be stopped or killed, and started again on the same data and ports.

    With `secure` it has four more listeners: `tls`, `mtls` (which demands a client certificate), `scram`
    (SCRAM-SHA-256 and SCRAM-SHA-512 over TLS, for `username` and `password`) and `oauth` (OAUTHBEARER over TLS, with
    unsigned JWTs, where a connection ends when its token expires).
    """

    username = "veche"

    def __init__(self, folder: Path, *, port: int | None = None, secure: bool = False) -> None:
        self._java = [*JAVA, *_QUIET, "-cp", classpath()]
        self._folder = folder.resolve()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._ports = {name: free_port() for name in (_PROTOCOLS if secure else ("plain", "controller"))}
        self._ports["plain"] = port or self._ports["plain"]
        self._process: subprocess.Popen[bytes] | None = None
        self.certificates = issue(self._folder / "certificates") if secure else None
        self.password = secrets.token_hex(12)
        self.log = self._folder / "broker.log"
        self._cluster_id = secrets.token_hex(11)
        self._cluster_settings: dict[str, object] = {}

    def join(self, cluster_id: str, settings: dict[str, object]) -> None:
        """Before its first start, makes it one of several."""
        self._cluster_id, self._cluster_settings = cluster_id, settings

    @property
    def address(self) -> str:
        return self.listener("plain")

    def listener(self, name: str) -> str:
        return f"127.0.0.1:{self._ports[name]}"

    @property
    def pid(self) -> int:
        assert self._process, "the broker is not running"
        return self._process.pid

    def start(self) -> None:
        """Returns when the broker serves clients."""
        if listening(self._ports["plain"]):
            raise OSError(f"{self.address} is in use")
        settings = self._folder / "server.properties"
        settings.write_text("".join(f"{name}={value}\n" for name, value in self._settings().items()))
        if not (self._folder / "data" / "meta.properties").exists():
            self._format(settings)
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [*self._java, "kafka.Kafka", settings],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + _START_SECONDS
        while "Kafka Server started" not in self.log.read_text():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise OSError(f"Kafka did not start:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.1)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
        self.wait()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
        self.wait()

    def wait(self) -> None:
        if self._process:
            self._process.wait()
            self._process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _settings(self) -> dict[str, object]:
        settings = _SETTINGS | {
            "log.dirs": self._folder / "data",
            "controller.quorum.voters": f"1@{self.listener('controller')}",
            "listeners": ",".join(f"{name.upper()}://{self.listener(name)}" for name in self._ports),
            "listener.security.protocol.map": ",".join(f"{name.upper()}:{_PROTOCOLS[name]}" for name in self._ports),
        }
        if self.certificates:
            login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            settings |= {
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": self.certificates.server,
                "ssl.truststore.type": "PEM",
                "ssl.truststore.location": self.certificates.ca,
                "listener.name.mtls.ssl.client.auth": "required",
                "sasl.enabled.mechanisms": "SCRAM-SHA-256,SCRAM-SHA-512",
                "listener.name.scram.scram-sha-256.sasl.jaas.config": login,
                "listener.name.scram.scram-sha-512.sasl.jaas.config": login,
                "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
                "listener.name.oauth.oauthbearer.connections.max.reauth.ms": 3_600_000,
                "listener.name.oauth.oauthbearer.sasl.jaas.config": (
                    "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
                    'unsecuredLoginStringClaim_sub="broker";'
                ),
            }
        return settings | self._cluster_settings

    def _format(self, settings: Path) -> None:
        command = [*self._java, "kafka.tools.StorageTool", "format", "-t", self._cluster_id, "-c", str(settings)]
        for bits in (256, 512) if self.certificates else ():
            command += ["--add-scram", f"SCRAM-SHA-{bits}=[name={self.username},password={self.password}]"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
