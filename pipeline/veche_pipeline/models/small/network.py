"""Runs one published model away from the event loop."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.models.small.catalog import Published
from veche_pipeline.models.small.downloads import prepared
from veche_pipeline.models.small.settings import SmallModelSettings

if TYPE_CHECKING:
    from tokenizers import Encoding

Floats = NDArray[np.float32]
Input = str | tuple[str, str]
T = TypeVar("T")

_TURN = 8  # Inputs that a thread takes at once, so that a short call gets in between the turns of a long one.
_CHARACTERS_PER_TOKEN = 16  # A generous bound, so that megabytes are not tokenised only to be cut off.


class LoadedModel:
    """A tokenizer and its graph. Its methods block, and may be called from several threads."""

    def __init__(self, folder: Path, most_tokens: int) -> None:
        # Commands that use no model should not pay for these imports.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation, set_max_threads

        set_max_threads(1)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._truncation = Truncation(most_tokens)
        self._longest = most_tokens * _CHARACTERS_PER_TOKEN
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More would spin between calls, and cost more CPU for each input.
        options.enable_mem_pattern = False  # It keeps a plan for each length of input.
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, providers=["CPUExecutionProvider"])

    def encode(self, given: Input) -> "Encoding":
        cleaned = self._clean(given) if isinstance(given, str) else [self._clean(text) for text in given]
        # A "[SEP]" in the text is text, and must not be read as the marker.
        return self.tokenizer.encode(cleaned, encode_special_tokens=True, padding=None, truncation=self._truncation)

    def infer(self, encoding: "Encoding") -> Floats:
        row: Floats = self.rows(encoding)[0]
        return row

    def rows(self, encoding: "Encoding") -> Floats:
        feed = {"tokens": np.array([encoding.ids]), "segments": np.array([encoding.type_ids])}
        rows: Floats = self._session.run(None, feed)[0]
        return rows

    def _clean(self, text: str) -> str:
        return text[: self._longest].encode(errors="replace").decode()


class Network:
    """Loads on first use. Each input is run alone, so its output never depends on the others."""

    def __init__(self, published: Published, settings: SmallModelSettings, threads: ThreadPoolExecutor) -> None:
        self._published = published
        self._settings = settings
        self._threads = threads
        self._loading = threading.Lock()
        self._model: LoadedModel | None = None

    async def download(self) -> None:
        """Puts the model in the cache without loading it. Raises CannotStart."""
        await asyncio.to_thread(prepared, self._published, self._settings.cache)

    async def load(self) -> LoadedModel:
        """Raises CannotStart when the model is neither cached nor downloadable."""
        return self._model or await asyncio.to_thread(self._load_once)

    def unload(self) -> None:
        self._model = None

    async def run(self, work: Callable[[LoadedModel], T]) -> T:
        """Does `work` with the model, in one of the models' threads."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, await self.load())

    async def __call__(self, inputs: Sequence[Input], *, width: int) -> Floats:
        """One row of `width` for each input."""
        rows = np.empty((len(inputs), width), np.float32)
        starts = iter(range(0, len(inputs), _TURN))

        def take_turn(start: int, model: LoadedModel) -> None:
            rows[start : start + _TURN] = [model.infer(model.encode(given)) for given in inputs[start : start + _TURN]]

        async def take_turns() -> None:
            for start in starts:
                await self.run(partial(take_turn, start))

        if len(inputs) <= _TURN:
            await take_turns()
        else:
            await asyncio.gather(*(take_turns() for _ in range(self._settings.inference_threads)))
        return rows

    def _load_once(self) -> LoadedModel:
        with self._loading:
            if self._model is None:
                self._model = LoadedModel(prepared(self._published, self._settings.cache), self._published.most_tokens)
            return self._model
