"""All that an operator does to add Veche: four settings and three commands."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_PROGRAM = sys.executable, "-m", "veche_consumers"


@dataclass(frozen=True)
class Veche:
    kafka: str
    folder: Path

    def run(self, *words: str | Path, quiet: bool = False) -> None:
        output = subprocess.DEVNULL if quiet else None
        subprocess.run([*_PROGRAM, *words], env=self._environment(), stdout=output, check=True)

    @contextmanager
    def worker(self) -> Iterator[None]:
        """Its log is shown only if something goes wrong."""
        path, command = self.folder / "worker.log", [*_PROGRAM, "worker"]
        with path.open("w") as log, subprocess.Popen(command, env=self._environment(), stderr=log) as process:
            try:
                yield
            except Exception:
                sys.stderr.write(path.read_text())
                raise
            finally:
                process.terminate()

    def _environment(self) -> dict[str, str]:
        """None of the caller's own settings, so that the example cannot reach a real deployment."""
        others = {name: value for name, value in os.environ.items() if not name.startswith("VECHE_")}
        return others | {
            "VECHE_KAFKA": self.kafka,
            "VECHE_TEAM": "support",
            "VECHE_INPUT_TOPICS": "hr.public.staff,expenses.claims,expenses.approvals",
            "VECHE_INPUT_RESULTS_TOPICS": "expenses.decisions",
            # The rest keeps it to a folder and a port of its own.
            "VECHE_DATA": str(self.folder),
            "VECHE_METRICS_PORT": "0",
        }
