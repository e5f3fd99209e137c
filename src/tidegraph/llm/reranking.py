"""One worker's cross-encoder and span reader, loaded when a question first needs them."""

import asyncio
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal

from tidegraph.llm.encoders import CROSS_ENCODER, SPAN_READER, CrossEncoder, Span, SpanReader
from tidegraph.llm.hub import ModelFiles
from tidegraph.schema.errors import TidegraphError
from tidegraph.settings import Environment

NOT_RERANKED = "not_reranked"
"""The code of the warning that it was wanted and could not be had."""
_OTHERWISE = "TIDEGRAPH_RERANKER=none to do without"
# Seconds. A hub that can't be reached takes long to say so, and must not hold up every question.
_RETRY_AFTER = 600


class RerankerSettings(Environment):
    reranker: Literal["local", "none"] | None = None
    reranker_folder: Path | None = None
    embedding_model: str = "local"

    @property
    def wanted(self) -> bool:
        """Who searches by words alone wants no model fetched, unless they say so."""
        return self.reranker == "local" if self.reranker else self.embedding_model.lower() != "none"


class Reranker:
    """Its methods wait for their texts, which run side by side."""

    def __init__(self, folder: Path | None) -> None:
        def files(repository: str) -> ModelFiles:
            own = folder and folder / repository.partition("/")[2]
            return ModelFiles(repository, own, "TIDEGRAPH_RERANKER_FOLDER", _OTHERWISE)

        self._scorer, self._reader = CrossEncoder(files(CROSS_ENCODER)), SpanReader(files(SPAN_READER))
        self._threads = ThreadPoolExecutor(os.cpu_count(), "reranking")

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        return list(self._threads.map(partial(self._scorer.score, question), texts))

    def spans(self, question: str, texts: Sequence[str]) -> list[list[Span]]:
        return list(self._threads.map(partial(self._reader.spans, question), texts))


class Rerankers:
    def __init__(self, settings: RerankerSettings | None = None) -> None:
        self.settings = settings or RerankerSettings()
        # Questions that wait for the first download queue here, and hold none of the worker's other threads.
        self._loading = ThreadPoolExecutor(1, "loading-reranker")
        self._loaded: Reranker | None = None
        self._failure, self._retry_at = "", 0.0

    async def load(self) -> Reranker | None:
        """Return None if it is turned off, and fail with the cause if it can't be had."""
        if not self.settings.wanted:
            return None
        return await asyncio.get_running_loop().run_in_executor(self._loading, self._load)

    def _load(self) -> Reranker:
        if self._loaded is None and time.monotonic() >= self._retry_at:
            try:
                self._loaded = Reranker(self.settings.reranker_folder)
            except TidegraphError as error:
                self._failure = str(error)
            except Exception as error:  # A damaged file or a full disk fails in any of four libraries.
                self._failure = f"Its models could not be loaded ({error}). Set {_OTHERWISE}."
            self._retry_at = time.monotonic() + _RETRY_AFTER
        if self._loaded is None:
            raise TidegraphError(self._failure)
        return self._loaded
