"""The small models of one process."""

from concurrent.futures import ThreadPoolExecutor
from typing import Self

from veche_pipeline.models.small import catalog
from veche_pipeline.models.small.embedders import Embedder, EndpointEmbedder, LocalEmbedder
from veche_pipeline.models.small.network import Network
from veche_pipeline.models.small.pairs import Nli, Reranker
from veche_pipeline.models.small.reader import Reader
from veche_pipeline.models.small.settings import SmallModelSettings


class SmallModels:
    """Cheap to create: each model is downloaded and loaded on its first use. One that is switched off is None."""

    def __init__(self, settings: SmallModelSettings | None = None) -> None:
        self._settings = settings = settings or SmallModelSettings()
        self._threads = ThreadPoolExecutor(settings.inference_threads, thread_name_prefix="veche-model")
        self._networks: list[Network] = []
        self.embedder: Embedder
        if settings.embedder == "endpoint":
            self.embedder = EndpointEmbedder(settings)
        else:
            published = catalog.ENGLISH if settings.embedder == "english" else catalog.MULTILINGUAL
            self.embedder = LocalEmbedder(published.repository, self._network(published))
        self.reranker = Reranker(self._network(catalog.RERANKER)) if settings.reranker else None
        self.reader = Reader(self._network(catalog.READER)) if settings.reader else None
        self.nli = Nli(self._network(catalog.NLI)) if settings.nli else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def warm(self) -> None:
        """Loads every local model now, so that no task's deadline pays for a download. Raises CannotStart."""
        for network in self._networks:
            await network.load()

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if isinstance(self.embedder, EndpointEmbedder):
            await self.embedder.close()

    def _network(self, published: catalog.Published) -> Network:
        self._networks.append(Network(published, self._settings, self._threads))
        return self._networks[-1]
