"""mem0's side, run by the peer's own Python: reads a job on standard input and prints its timings."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from mem0 import Memory
from tokenizers import Tokenizer, set_max_threads


class SameEmbedder:
    """The very model file that Veche runs, with the same options."""

    def __init__(self, folder: Path) -> None:
        set_max_threads(1)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, providers=["CPUExecutionProvider"])

    def embed(self, text: str, _purpose: str = "") -> list[float]:
        encoding = self._tokenizer.encode(text, padding=None)
        feed = {"tokens": np.array([encoding.ids]), "segments": np.array([encoding.type_ids])}
        return list(self._session.run(None, feed)[0][0].tolist())


class Hit(NamedTuple):
    id: str
    payload: dict[str, object]
    score: float


class MatrixStore:
    """One user's vectors in a matrix in memory, which is quicker than any store that mem0 ships with."""

    def __init__(self) -> None:
        self._vectors: list[list[float]] = []
        self._held: list[tuple[str, dict[str, object]]] = []
        self._matrix = np.zeros(0)

    def insert(self, vectors: list[list[float]], ids: list[str], payloads: list[dict[str, object]]) -> None:
        self._vectors += vectors
        self._held += zip(ids, payloads, strict=True)

    def search(self, vectors: list[float], top_k: int, **_: object) -> list[Hit]:
        if len(self._matrix) != len(self._vectors):
            self._matrix = np.array(self._vectors, np.float32)
        cosines = self._matrix @ np.array(vectors, np.float32)
        nearest = np.argpartition(-cosines, min(top_k, len(cosines) - 1))[:top_k]
        return [Hit(*self._held[at], cosine) for at, cosine in zip(nearest, cosines[nearest].tolist(), strict=True)]

    def keyword_search(self, **_: object) -> None:
        """To mem0, None says that the store has no search by words."""


def open_memory(folder: str, model: Path, *, matrix: bool) -> Memory:
    # The two OpenAI clients are built and never called: `infer=False` needs no language model.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    store = {"provider": "qdrant", "config": {"path": f"{folder}/qdrant", "embedding_model_dims": 384, "on_disk": True}}
    memory = Memory.from_config(
        {"llm": unused, "embedder": unused, "vector_store": store, "history_db_path": f"{folder}/history.db"}
    )
    memory.embedding_model = SameEmbedder(model)
    if matrix:
        memory.vector_store = MatrixStore()
    return memory


def timed(work: Callable[[], object], count: int) -> list[float]:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    return [1000 * (time.process_time() - cpu) / count, 1000 * (time.perf_counter() - wall) / count]


def timings(job: dict[str, list[str]], memory: Memory) -> dict[str, list[float]]:
    memory.add("A note that loads whatever is loaded on first use.", user_id="ana", infer=False)
    messages = [{"role": "user", "content": text} for text in job["notes"]]
    adding = timed(lambda: memory.add(messages, user_id="ana", infer=False), len(messages))

    def search(question: str) -> None:
        assert memory.search(question, filters={"user_id": "ana"}, top_k=10)["results"]

    search(job["notes"][0])
    return {"add": adding, "search": timed(lambda: list(map(search, job["questions"])), len(job["questions"]))}


def main(job: dict[str, list[str]], model: Path) -> None:
    by_store = {}
    for name, matrix in (("mem0", False), ("mem0 on a matrix", True)):
        with tempfile.TemporaryDirectory(prefix="mem0-") as folder:
            by_store[name] = timings(job, open_memory(folder, model, matrix=matrix))
    print(json.dumps(by_store))


if __name__ == "__main__":
    main(json.load(sys.stdin), Path(sys.argv[1]))
