"""Copies the libraries that the console ships from npm, with their licences. Run it after changing a version below."""

import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from veche_consumers import console

FOLDER = console.FILES / "vendor"
PACKAGES = {
    "preact@11.3.0": {"dist/preact.mjs": "preact.js", "hooks/dist/hooks.mjs": "hooks.js", "LICENSE": "preact.LICENSE"},
    "htm@3.1.1": {"dist/htm.mjs": "htm.js", "LICENSE": "htm.LICENSE"},
}


def for_the_browser(script: str, package: str) -> str:
    """A bare import would need an import map, which is an inline script, and the content policy allows none."""
    script = re.sub(r"//# sourceMappingURL=.*", "", script).replace('from"preact"', 'from"./preact.js"')
    return f"// {package}, as tools/console_libraries.py copies it. Its licence is in this folder.\n{script.strip()}\n"


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for package, files in PACKAGES.items():
        with tempfile.TemporaryDirectory() as folder:
            packed = subprocess.check_output(["npm", "pack", "--silent", package], cwd=folder, text=True).strip()
            with tarfile.open(Path(folder, packed)) as archive:
                archive.extractall(folder, filter="data")
            for source, name in files.items():
                text = Path(folder, "package", source).read_text()
                (FOLDER / name).write_text(for_the_browser(text, package) if name.endswith(".js") else text)


if __name__ == "__main__":
    main()
