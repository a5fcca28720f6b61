"""mem0's side, run by the peer's own Python: reads a job on standard input and prints its timings."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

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


def timed(work: Callable[[], object], count: int) -> list[float]:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    return [1000 * (time.process_time() - cpu) / count, 1000 * (time.perf_counter() - wall) / count]


def main(job: dict[str, list[str]], model: Path, folder: str) -> None:
    # The two OpenAI clients are built and never called: `infer=False` needs no language model.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    store = {"provider": "qdrant", "config": {"path": f"{folder}/qdrant", "embedding_model_dims": 384, "on_disk": True}}
    memory = Memory.from_config(
        {"llm": unused, "embedder": unused, "vector_store": store, "history_db_path": f"{folder}/history.db"}
    )
    memory.embedding_model = SameEmbedder(model)
    memory.add("A note that loads whatever is loaded on first use.", user_id="other", infer=False)
    messages = [{"role": "user", "content": text} for text in job["notes"]]
    adding = timed(lambda: memory.add(messages, user_id="ana", infer=False), len(messages))

    def search(question: str) -> None:
        assert memory.search(question, filters={"user_id": "ana"}, top_k=10)["results"]

    search(job["notes"][0])
    searching = timed(lambda: list(map(search, job["questions"])), len(job["questions"]))
    print(json.dumps({"add": adding, "search": searching}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="mem0-") as scratch:
        main(json.load(sys.stdin), Path(sys.argv[1]), scratch)
