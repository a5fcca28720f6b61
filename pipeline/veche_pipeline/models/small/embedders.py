"""Texts to vectors, by a local model or by an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from opentelemetry.trace import SpanKind
from pydantic import BaseModel, FiniteFloat, ValidationError
from pydantic_core import to_json

from veche_pipeline.core.tracing import gen_ai_span
from veche_pipeline.models.provider import Provider
from veche_pipeline.models.refusals import Refused
from veche_pipeline.models.small.network import Floats, Network
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_MODEL

_TEXTS_PER_REQUEST = 64
_LONGEST_TEXT = 4000


class Embedder(Protocol):
    name: str  # Vectors are comparable only when this is the same.
    dimensions: int

    async def embed(self, texts: Sequence[str]) -> Floats:
        """One row of unit length for each text. Only the beginning of a long text counts."""


class LocalEmbedder:
    def __init__(self, name: str, network: Network) -> None:
        self.name = name
        self.dimensions = 384
        self._network = network

    async def embed(self, texts: Sequence[str]) -> Floats:
        return await self._network(texts, width=self.dimensions)


class _Row(BaseModel):
    index: int = 0  # Gemini leaves out a 0.
    embedding: list[FiniteFloat]


class _Reply(BaseModel):
    data: list[_Row]


class EndpointEmbedder:
    """Raises Unavailable while the endpoint is away or busy, and Failure when it refuses or its reply is unusable."""

    def __init__(self, settings: SmallModelSettings) -> None:
        self.name = settings.embedding_model
        self.dimensions = settings.embedding_dimensions
        assert settings.embedding_url, "the settings require it of an endpoint"
        self._provider = Provider(
            settings.embedding_url, "/embeddings", settings.embedding_key, seconds=30, connections=100
        )
        self._span_attributes = {
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": self.name,
            "server.address": settings.embedding_url.host,
            "server.port": settings.embedding_url.port,
        }

    async def embed(self, texts: Sequence[str]) -> Floats:
        rows = np.empty((len(texts), self.dimensions), np.float32)
        for start in range(0, len(texts), _TEXTS_PER_REQUEST):
            batch = [text[:_LONGEST_TEXT] or " " for text in texts[start : start + _TEXTS_PER_REQUEST]]
            vectors = await self._request(batch)
            if [len(vector) for vector in vectors] != [self.dimensions] * len(batch):
                lengths = sorted({len(vector) for vector in vectors})
                raise Failure(
                    ERROR_CODE_MODEL,
                    f"The embedding endpoint gave {len(vectors)} vectors of length {lengths} for {len(batch)} texts, "
                    f"and VECHE_EMBEDDING_DIMENSIONS is {self.dimensions}.",
                )
            rows[start : start + len(batch)] = vectors
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return rows

    async def close(self) -> None:
        await self._provider.close()

    async def _request(self, texts: list[str]) -> list[list[float]]:
        body = to_json({"model": self.name, "input": texts, "encoding_format": "float"})
        try:
            with gen_ai_span("embeddings", self.name, self._span_attributes, kind=SpanKind.CLIENT):
                reply = _Reply.model_validate_json(await self._provider.post(body))
        except Refused as refusal:
            raise Failure(ERROR_CODE_MODEL, f"The embedding endpoint {refusal.explanation}") from refusal
        except ValidationError as error:
            raise Failure(ERROR_CODE_MODEL, "The embedding endpoint's reply holds no embeddings.") from error
        return [row.embedding for row in sorted(reply.data, key=lambda row: row.index)]
