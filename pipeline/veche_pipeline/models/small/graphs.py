"""Turns published weights into an int8 ONNX graph, without torch.

A graph reads one sequence of tokens. It therefore needs no padding or mask, and since activations are quantised by
their range, this is also what keeps a score from depending on whatever else is being scored.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from veche_pipeline.models.small.catalog import Published

Array = NDArray[Any]

_WIDTH = 384
_FUSED = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention"}


def build_graph(published: Published, weights: Mapping[str, Array]) -> ModelProto:
    """The inputs are `tokens` and `segments`, each of shape (1, n). The output is an embedding or a row of logits."""
    named = {re.sub(r"^(?:de|ro)?berta?\.", "", name): array for name, array in weights.items()}
    encoder_type, head = {
        "bert-embedder": (_Bert, _Bert.embedding),
        "bert-aligner": (_Bert, _Bert.embedding_and_tokens),
        "bert-classifier": (_Bert, _Bert.logits),
        "deberta-classifier": (_Deberta, _Bert.logits),
        "roberta-reader": (_Roberta, _Bert.span_logits),
    }[published.architecture]
    encoder = encoder_type(named)
    return encoder.finish(head(encoder))


class _Bert:
    heads = 12
    epsilon = 1e-12
    projections = ("query", "key", "value")
    pooling = "Tanh"

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def embedding(self) -> str:
        return self.pooled(self.encode(first_only=False))

    def embedding_and_tokens(self) -> str:
        """The embedding, and then a row for each token."""
        tokens = self.encode(first_only=False)
        return self.op("Concat", self.pooled(tokens), self.op("Squeeze", tokens, np.array([0])), axis=0)

    def pooled(self, tokens: str) -> str:
        return self.op("LpNormalization", self.op("ReduceMean", tokens, np.array([1]), keepdims=0))

    def logits(self) -> str:
        first = self.op("Squeeze", self.encode(first_only=True), np.array([1]))
        pooled = self.op(self.pooling, self.op("Gemm", first, *self.parameters("pooler.dense"), transB=1))
        return self.op("Gemm", pooled, *self.parameters("classifier"), transB=1)

    def span_logits(self) -> str:
        """For each token in turn, the logits that the answer starts and that it ends there."""
        tokens = self.op("Squeeze", self.encode(first_only=False), np.array([0]))
        return self.op("Flatten", self.op("Gemm", tokens, *self.parameters("qa_outputs"), transB=1), axis=0)

    def encode(self, *, first_only: bool) -> str:
        state = self.op(
            "LayerNormalization", self.embed(), *self.parameters("embeddings.LayerNorm"), epsilon=self.epsilon
        )
        layers = sum(name.endswith("intermediate.dense.weight") for name in self.weights)
        for number in range(layers):
            layer = f"encoder.layer.{number}"
            attended = self.attend(state, [f"{layer}.attention.self.{name}" for name in self.projections])
            if first_only and number == layers - 1:  # A classifier reads nothing else of the last layer.
                state, attended = (self.op("Gather", rows, np.array([0]), axis=1) for rows in (state, attended))
            state = self.residual(state, attended, f"{layer}.attention.output")
            widened = self.op("Gelu", self.linear(state, f"{layer}.intermediate.dense"))
            state = self.residual(state, widened, f"{layer}.output")
        return state

    def embed(self) -> str:
        positions = self.op("Gather", self.weights["embeddings.position_embeddings.weight"], self.positions())
        segments = self.op("Gather", self.weights["embeddings.token_type_embeddings.weight"], "segments")
        return self.op("Add", self.op("Add", self.words(), positions), segments)

    def words(self) -> str:
        table, scales = _quantise(self.weights["embeddings.word_embeddings.weight"], levels=127)
        rows = self.op("Cast", self.op("Gather", table, "tokens"), to=TensorProto.FLOAT)
        return self.op("Mul", rows, self.op("Gather", scales[:, None], "tokens"))

    def positions(self) -> str:
        return self.op("Range", np.array(0), self.op("Size", "tokens"), np.array(1))

    def attend(self, state: str, names: list[str]) -> str:
        return self.op("MultiHeadAttention", *(self.linear(state, name) for name in names), num_heads=self.heads)

    def residual(self, state: str, change: str, block: str) -> str:
        # An Add would be fused with what follows into SkipLayerNormalization, which is several times slower on a CPU.
        total = self.op("Sum", self.linear(change, f"{block}.dense"), state)
        return self.op("LayerNormalization", total, *self.parameters(f"{block}.LayerNorm"), epsilon=self.epsilon)

    def linear(self, rows: str, name: str) -> str:
        weight, bias = self.parameters(name)
        # Seven bits, because with eight the sums saturate on processors without VNNI.
        quantised, scales = _quantise(weight, levels=63)
        return self.op("DynamicQuantizeMatMul", rows, quantised.T, scales, "", bias)

    def parameters(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        output = f"{kind}{len(self.nodes)}"
        domain = "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def finish(self, output: str) -> ModelProto:
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"]) for name in ("tokens", "segments")]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [None, None])]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        operators = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9)


class _Roberta(_Bert):
    """RoBERTa counts positions from 2, after that of its padding token."""

    epsilon = 1e-5

    def positions(self) -> str:
        return self.op("Add", super().positions(), np.array(2))


class _Deberta(_Bert):
    """DeBERTa v3 has no absolute positions. Each attention score gains two terms for the tokens' distance."""

    heads = 6
    epsilon = 1e-7
    projections = ("query_proj", "key_proj", "value_proj")
    pooling = "Gelu"

    def __init__(self, weights: Mapping[str, Array]) -> None:
        super().__init__(weights)
        table, (gain, bias) = weights["encoder.rel_embeddings.weight"], self.parameters("encoder.LayerNorm")
        centred = table - table.mean(axis=1, keepdims=True)
        self.distances = centred / np.sqrt(centred.var(axis=1, keepdims=True) + self.epsilon) * gain + bias
        positions = self.positions()
        offsets = self.op("Sub", self.op("Unsqueeze", positions, np.array([1])), positions)
        buckets = self.op("Gather", _distance_buckets(), self.op("Add", offsets, np.array(511)))
        # Only the distances that occur are multiplied out, which for a short input is a small share of the table.
        nearest, farthest = (self.op(kind, buckets, keepdims=0) for kind in ("ReduceMin", "ReduceMax"))
        self.window: list[str | Array] = [
            self.op("Add", nearest, np.array([0])),
            self.op("Add", farthest, np.array([1])),
            np.array([2]),
        ]
        by_query = self.op("Sub", buckets, nearest)
        by_key = self.op("Transpose", by_query)
        self.by_query, self.by_key = (
            self.op("Expand", at, np.array([1, self.heads, 1, 1])) for at in (by_query, by_key)
        )

    def embed(self) -> str:
        return self.words()

    def attend(self, state: str, names: list[str]) -> str:
        query, key, value = (self.linear(state, name) for name in names)
        scale = (3 * _WIDTH / self.heads) ** -0.5
        from_query = self.against_distances(query, names[1], self.by_query, scale)
        from_key = self.op("Transpose", self.against_distances(key, names[0], self.by_key, scale), perm=[0, 1, 3, 2])
        bias = self.op("Add", from_query, from_key)
        return self.op("MultiHeadAttention", query, key, value, "", "", bias, num_heads=self.heads, scale=scale)

    def against_distances(self, rows: str, projection: str, buckets: str, scale: float) -> str:
        weight, bias = self.parameters(projection)
        table = (
            ((self.distances @ weight.T + bias) * scale).reshape(len(self.distances), self.heads, -1).transpose(1, 2, 0)
        )
        heads = self.op("Transpose", self.op("Reshape", rows, np.array([1, 0, self.heads, -1])), perm=[0, 2, 1, 3])
        scores = self.op("MatMul", heads, self.op("Slice", table, *self.window))
        return self.op("GatherElements", scores, buckets, axis=3)


def _distance_buckets() -> Array:
    """The row of DeBERTa's distance table for each offset from -511 to 511: exact up to 128, then logarithmic."""
    offsets = np.arange(-511, 512)
    far = np.ceil(np.log(np.maximum(abs(offsets), 128) / 128) / np.log(511 / 128) * 127) + 128
    rows: Array = np.where(abs(offsets) <= 128, offsets, np.sign(offsets) * far).astype(np.int64) + 256
    return rows


def _quantise(rows: Array, *, levels: int) -> tuple[Array, Array]:
    scales = np.maximum(abs(rows).max(axis=1), 1e-12) / levels
    return np.rint(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32)
