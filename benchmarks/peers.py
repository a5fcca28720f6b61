"""Peers run in a venv of their own, since mem0 needs an older Protobuf than Veche."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from veche_pipeline.models.small.settings import SmallModelSettings


def peer_python(requirements: Path) -> Path:
    venv = SmallModelSettings().cache / "peers" / hashlib.sha256(requirements.read_bytes()).hexdigest()[:12]
    python, installed = venv / "bin" / "python", venv / "installed"
    if not installed.exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, venv], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, "--requirement", requirements], check=True)
        installed.touch()
    return python


def peer_environment(home: Path) -> dict[str, str]:
    """With telemetry off, mem0's own files in `home`, and no idle BLAS threads that spin, as Veche has none."""
    quiet = {"MEM0_TELEMETRY": "False", "LANGSMITH_TRACING": "false", "OPENBLAS_NUM_THREADS": "1"}
    return os.environ | quiet | {"MEM0_DIR": str(home)}
