"""The embedder and the reranker, as the rest of the service uses them."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from balie_rag.inference.network import Network
from balie_rag.inference.pool import Pool
from balie_rag.inference.store import default_cache, prepare
from balie_rag.inference.tokenizer import Tokenizer

DEFAULT_EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_MOST_THREADS = 8  # a search has no more sequences to run side by side

_UNRELATED = (
    "When does the museum open on Sundays?",
    "The invoice was paid by bank transfer.",
    "Como faço para podar uma roseira?",
    "O motor do carro esquenta na subida.",
    "Waar kan ik mijn wachtwoord wijzigen?",
    "De soep moet een uur zachtjes koken.",
    "¿Quién ganó el partido de ayer?",
    "Los glaciares retroceden cada verano.",
)


class Models:
    def __init__(self, embedder: Network, reranker: Network, pool: Pool) -> None:
        self.embedder = embedder
        self.reranker = reranker
        self.pool = pool
        self.dimensions = embedder.manifest.dimensions
        probes = self._unit_rows([embedder.run(text) for text in _UNRELATED])
        self._unrelated_cosine = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean())

    def similarity(
        self, rows: NDArray[np.float32], vector: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Cosines, rescaled so that unrelated texts get about 0 with any embedder."""
        floor = self._unrelated_cosine
        cosines = np.einsum("...i,i", rows, vector)  # `@` could wake BLAS threads, which then spin
        return np.asarray((cosines - floor) / (1 - floor), np.float32)

    def count_tokens(self, text: str) -> int:
        return self.embedder.tokenizer.count(text)

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each question or other short text, ahead of any ingestion."""
        return await self._embed(self.embedder.manifest.query_prompt, texts, urgent=True)

    async def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each passage, when no search is waiting."""
        return await self._embed(self.embedder.manifest.passage_prompt, texts, urgent=False)

    async def rerank(self, query: str, passages: Sequence[str]) -> list[float]:
        """The cross-encoder's logit for each passage."""
        return await self.pool.map(
            lambda passage: float(self.reranker.run(query, passage)[0]), passages, urgent=True
        )

    def close(self) -> None:
        self.pool.close()

    async def _embed(self, prompt: str, texts: Sequence[str], urgent: bool) -> NDArray[np.float32]:
        rows = await self.pool.map(self.embedder.run, [prompt + t for t in texts], urgent=urgent)
        return self._unit_rows(rows)

    def _unit_rows(self, rows: list[NDArray[np.float32]]) -> NDArray[np.float32]:
        vectors = np.array(rows, np.float32).reshape(len(rows), self.dimensions)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def load_models(
    embedder: str = DEFAULT_EMBEDDER,
    reranker: str = DEFAULT_RERANKER,
    *,
    threads: int | None = None,
    cache: Path | None = None,
) -> Models:
    """Each model is a name on the hub or a folder. Blocks, and downloads on first use."""
    cache = cache or default_cache()
    folders = prepare(embedder, "embedder", cache), prepare(reranker, "reranker", cache)
    tokenizers: dict[str, Tokenizer] = {}
    networks = [Network(folder, tokenizers) for folder in folders]
    return Models(networks[0], networks[1], Pool(threads or min(_cores(), _MOST_THREADS)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
