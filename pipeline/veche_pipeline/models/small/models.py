"""The small models of one process."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import structlog

from veche_pipeline.models.small import catalog
from veche_pipeline.models.small.embedders import Embedder, EndpointEmbedder, LocalEmbedder
from veche_pipeline.models.small.multilingual import Multilingual
from veche_pipeline.models.small.network import Network
from veche_pipeline.models.small.pairs import Nli, Reranker
from veche_pipeline.models.small.reader import Reader
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_pipeline.models.small.word_table import WordTable, load_word_table
from veche_schemas.errors import CannotStart

log = structlog.get_logger()


class SmallModels:
    """Cheap to create: each model is downloaded and loaded on its first use. One that is switched off is None."""

    def __init__(self, settings: SmallModelSettings | None = None) -> None:
        self._settings = settings = settings or SmallModelSettings()
        self._threads = ThreadPoolExecutor(settings.inference_threads, thread_name_prefix="veche-model")
        self._networks: list[Network] = []
        self._multilingual = Network(catalog.MULTILINGUAL, settings, self._threads)
        self._has_multilingual = settings.multilingual
        # Someone who runs neither of the English ranking models should not have to download one for the table.
        self._has_word_table = settings.embedder == "english" or settings.reranker
        self._word_table: WordTable | None = None
        self._loading_words = asyncio.Lock()
        self.embedder: Embedder
        if settings.embedder == "endpoint":
            self.embedder = EndpointEmbedder(settings)
        elif settings.embedder == "english":
            self.embedder = LocalEmbedder(catalog.ENGLISH.repository, self._network(catalog.ENGLISH))
        else:
            self._networks.append(self._multilingual)
            self.embedder = Multilingual(self._multilingual)
        self.reranker = Reranker(self._network(catalog.RERANKER)) if settings.reranker else None
        self.reader = Reader(self._network(catalog.READER)) if settings.reader else None
        self.nli = Nli(self._network(catalog.NLI)) if settings.nli else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def warm(self) -> None:
        """Loads the models that English needs now, so that no task's deadline pays for that. Raises CannotStart."""
        for network in self._networks:
            await network.load()
        await self.word_table()

    async def download(self) -> None:
        """Leaves nothing to be downloaded later, whatever language a task is in. Raises CannotStart."""
        await self.warm()
        if self._settings.multilingual:
            await self._multilingual.download()

    async def multilingual(self) -> Multilingual | None:
        """Loads it on first use. None when it is off or cannot be had, since no one task may stop a worker."""
        if self._has_multilingual:
            try:
                await self._multilingual.load()
            except CannotStart as error:
                self._has_multilingual = False
                log.warning("No multilingual model: run `veche models` and restart.", cause=str(error))
        return Multilingual(self._multilingual) if self._has_multilingual else None

    async def word_table(self) -> WordTable | None:
        """Loads it on first use. Raises CannotStart."""
        if self._has_word_table and self._word_table is None:
            async with self._loading_words:
                self._word_table = self._word_table or await asyncio.to_thread(load_word_table, self._settings.cache)
        return self._word_table

    async def close(self) -> None:
        """Gives back the models' memory at once, whoever still holds this object."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for network in (*self._networks, self._multilingual):
            network.unload()
        self._word_table = None
        if isinstance(self.embedder, EndpointEmbedder):
            await self.embedder.close()

    def _network(self, published: catalog.Published) -> Network:
        self._networks.append(Network(published, self._settings, self._threads))
        return self._networks[-1]
