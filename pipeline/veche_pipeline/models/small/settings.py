"""Which small models to use, and where they are kept."""

from pathlib import Path
from typing import Literal, Self

from platformdirs import user_cache_path
from pydantic import Field, HttpUrl, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class SmallModelSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, frozen=True)

    embedder: Literal["english", "multilingual", "endpoint"] = Field(
        default="english", description="What embeds memories: a local model, or the endpoint at VECHE_EMBEDDING_URL."
    )
    embedding_url: HttpUrl | None = Field(
        default=None, description="The base URL of an OpenAI-compatible embedding endpoint."
    )
    embedding_model: str = Field(default="", description="The model to ask that endpoint for.")
    embedding_dimensions: int = Field(default=0, ge=0, description="The length of that model's vectors.")
    embedding_key: SecretStr | None = Field(default=None, description="That endpoint's API key, if it needs one.")
    reranker: bool = Field(default=True, description="Whether a cross-encoder reranks English sentences.")
    reader: bool = Field(
        default=True, description="Whether a reader model finds short answers in English passages, or their absence."
    )
    nli: bool = Field(
        default=True, description="Whether an NLI model judges English claims that are not quoted word for word."
    )
    multilingual: bool = Field(
        default=True, description="Whether a multilingual model compares questions and texts that are not in English."
    )
    cache: Path = Field(
        default_factory=lambda: user_cache_path("veche"), description="Where downloaded models are kept."
    )
    inference_threads: int = Field(default=2, ge=1, description="How many inputs the small models work on at once.")

    @model_validator(mode="after")
    def _endpoint_is_complete(self) -> Self:
        needed = {"URL": self.embedding_url, "MODEL": self.embedding_model, "DIMENSIONS": self.embedding_dimensions}
        missing = [f"VECHE_EMBEDDING_{name}" for name, value in needed.items() if not value]
        if self.embedder == "endpoint" and missing:
            raise ValueError(f"VECHE_EMBEDDER=endpoint needs {' and '.join(missing)}")
        if self.embedder != "endpoint" and self.embedding_url:
            raise ValueError("VECHE_EMBEDDING_URL is used only with VECHE_EMBEDDER=endpoint")
        return self
