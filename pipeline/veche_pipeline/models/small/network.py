"""Runs one published model away from the event loop."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.models.small.catalog import Published
from veche_pipeline.models.small.downloads import prepared
from veche_pipeline.models.small.settings import SmallModelSettings

Floats = NDArray[np.float32]
Input = str | tuple[str, str]

_TURN = 8  # Inputs that a thread takes at once, so that a short call gets in between the turns of a long one.
_CHARACTERS_PER_TOKEN = 16  # A generous bound, so that megabytes are not tokenised only to be cut off.


class Network:
    """Loads on first use. Each input is run alone, so its output never depends on the others."""

    def __init__(self, published: Published, settings: SmallModelSettings, threads: ThreadPoolExecutor) -> None:
        self._published = published
        self._settings = settings
        self._threads = threads
        self._loading = threading.Lock()
        self._infer: Callable[[Input], Floats] | None = None

    async def load(self) -> None:
        """Raises CannotStart when the model is neither cached nor downloadable."""
        if self._infer is None:
            await asyncio.to_thread(self._loaded)

    async def __call__(self, inputs: Sequence[Input], *, width: int) -> Floats:
        """One row of `width` for each input."""
        rows = np.empty((len(inputs), width), np.float32)
        starts = iter(range(0, len(inputs), _TURN))

        def take_turn(start: int) -> None:
            rows[start : start + _TURN] = [self._loaded()(given) for given in inputs[start : start + _TURN]]

        async def lane() -> None:
            for start in starts:
                await self.load()
                await asyncio.get_running_loop().run_in_executor(self._threads, take_turn, start)

        if len(inputs) <= _TURN:
            await lane()
        else:
            await asyncio.gather(*(lane() for _ in range(self._settings.inference_threads)))
        return rows

    def _loaded(self) -> Callable[[Input], Floats]:
        with self._loading:
            self._infer = self._infer or self._open()
            return self._infer

    def _open(self) -> Callable[[Input], Floats]:
        # Commands that use no model should not pay for these imports.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation, set_max_threads

        folder = prepared(self._published, self._settings.cache)
        set_max_threads(1)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        truncation = Truncation(self._published.most_tokens)
        longest = self._published.most_tokens * _CHARACTERS_PER_TOKEN
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More would spin between calls, and cost more CPU for each input.
        options.enable_mem_pattern = False  # It keeps a plan for each length of input.
        session = onnxruntime.InferenceSession(folder / "model.onnx", options, providers=["CPUExecutionProvider"])

        def clean(text: str) -> str:
            return text[:longest].encode(errors="replace").decode()

        def infer(given: Input) -> Floats:
            cleaned = clean(given) if isinstance(given, str) else [clean(text) for text in given]
            # A "[SEP]" in the text is text, and must not be read as the marker.
            encoding = tokenizer.encode(cleaned, encode_special_tokens=True, padding=None, truncation=truncation)
            feed = {"tokens": np.array([encoding.ids]), "segments": np.array([encoding.type_ids])}
            row: Floats = session.run(None, feed)[0][0]
            return row

        return infer
