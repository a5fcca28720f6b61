"""Fetches the jars of the broker or of another Java server, once."""

import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

_POM = Path(__file__).with_name("pom.xml")
_CACHE = Path(__file__).parents[2] / ".cache"


class NoKafka(Exception):
    """This machine cannot run the broker. The message says what it lacks."""


def classpath(pom: Path = _POM) -> str:
    if missing := [name for name in ("java", "mvn") if not shutil.which(name)]:
        raise NoKafka(f"Kafka needs Java 17 or later and Maven; not on PATH: {', '.join(missing)}")
    listing = _CACHE / pom.parent.name / "classpath"
    with FileLock(listing.with_name("lock")):
        if not _current(listing, pom):
            listing.unlink(missing_ok=True)
            command = ["mvn", "-B", "-q", "-f", str(pom), "dependency:build-classpath", f"-Dmdep.outputFile={listing}"]
            fetch = subprocess.run(command, capture_output=True, text=True)
            if fetch.returncode:
                raise NoKafka(f"Maven could not fetch the jars of {pom}:\n{(fetch.stdout + fetch.stderr)[:1000]}")
        return listing.read_text()


def _current(listing: Path, pom: Path) -> bool:
    return (
        listing.exists()
        and listing.stat().st_mtime >= pom.stat().st_mtime
        and all(Path(jar).exists() for jar in listing.read_text().split(":"))
    )
