"""Fetches a published model and prepares it, once for each cache folder."""

import hashlib
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from veche_pipeline.models.small.catalog import Published
from veche_schemas.errors import CannotStart


def prepared(published: Published, cache: Path) -> Path:
    """The folder with `model.onnx` and `tokenizer.json`. Once it is there, it needs no network."""
    name = f"{published.repository.replace('/', '--')}-{published.revision[:8]}-{published.graph_version}"
    return made_once(cache / "models" / name, lambda folder: _prepare(published, folder))


def made_once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """The folder appears whole or not at all, however many processes ask for it."""
    if folder.exists():
        return folder
    try:
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not folder.exists():
                print(f"Preparing {folder.name} (once) in {folder.parent}", file=sys.stderr, flush=True)
                partial = folder.with_name(f"{folder.name}.partial")
                partial.mkdir(exist_ok=True)
                fill(partial)
                partial.rename(folder)
    except OSError as error:
        raise CannotStart(f"Cannot keep {folder.name} in {folder.parent} (VECHE_CACHE): {error}") from error
    return folder


def _prepare(published: Published, folder: Path) -> None:
    # These take half a second to import, and only a machine's first run needs them.
    from safetensors.numpy import load_file

    from veche_pipeline.models.small.graphs import build_graph

    weights, tokenizer = (_download(published, file) for file in ("model.safetensors", "tokenizer.json"))
    with weights.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != published.sha256:
            raise CannotStart(
                f"{weights.resolve()} is not the published {published.repository}. Delete it and try again."
            )
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    (folder / "model.onnx").write_bytes(build_graph(published, load_file(weights)).SerializeToString())


def _download(published: Published, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(published.repository, file, revision=published.revision))
    except Exception as error:  # The hub raises its own errors, its HTTP client's and the system's.
        raise CannotStart(
            f"Cannot download {published.repository}: {error}\n"
            "Without a network, copy in the VECHE_CACHE folder of a machine that has run Veche."
        ) from error
