"""Haystack's usual dense search with a cross-encoder: `haystack_search EMBEDDER RERANKER`."""

import sys
import time
from itertools import pairwise
from typing import Any

from haystack import Document, Pipeline
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.retrievers.in_memory import InMemoryEmbeddingRetriever
from haystack.components.writers import DocumentWriter
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack_integrations.components.embedders.sentence_transformers import (
    SentenceTransformersDocumentEmbedder,
    SentenceTransformersTextEmbedder,
)
from haystack_integrations.components.rankers.sentence_transformers import (
    SentenceTransformersSimilarityRanker,
)

from benchmarks.peers.protocol import requests

_CHUNK_WORDS, _OVERLAP_WORDS = 250, 30  # about 400 tokens; both models read at most 512
_TITLE = ["title"]


class Search:
    """One pair of pipelines serves every collection, so each model is in memory once."""

    def __init__(self, embedder: str, reranker: str) -> None:
        # The embedder is published in bfloat16, which most processors have to emulate.
        precision = {"model_kwargs": {"dtype": "float32"}}
        embedding = {"model": embedder, "normalize_embeddings": True, "progress_bar": False}
        embedding |= precision
        self._store = store = InMemoryDocumentStore()
        self._indexing = _chain(
            split=DocumentSplitter("word", _CHUNK_WORDS, _OVERLAP_WORDS),
            embed=SentenceTransformersDocumentEmbedder(meta_fields_to_embed=_TITLE, **embedding),
            write=DocumentWriter(store),
        )
        self._querying = _chain(
            embed=SentenceTransformersTextEmbedder(**embedding),
            retrieve=InMemoryEmbeddingRetriever(store, top_k=12),
            rank=SentenceTransformersSimilarityRanker(
                model=reranker, top_k=4, meta_fields_to_embed=_TITLE, **precision
            ),
        )

    def ingest(self, collection: str, documents: list[dict[str, Any]]) -> None:
        converted = [
            Document(
                content=each["text"],
                meta={"title": each["title"], "document": each["id"], "collection": collection},
            )
            for each in documents
        ]
        self._indexing.run({"split": {"documents": converted}})

    def delete(self, collection: str) -> None:
        self._store.delete_documents([d.id for d in self._store.filter_documents(_in(collection))])

    def search(self, collection: str, query: str) -> list[tuple[str, str]]:
        inputs = {
            "embed": {"text": query},
            "retrieve": {"filters": _in(collection)},
            "rank": {"query": query},
        }
        found = self._querying.run(inputs)["rank"]["documents"]
        return [(each.meta["document"], each.content) for each in found]


def _in(collection: str) -> dict[str, str]:
    return {"field": "meta.collection", "operator": "==", "value": collection}


def _chain(**components: Any) -> Pipeline:
    pipeline = Pipeline()
    for name, component in components.items():
        pipeline.add_component(name, component)
    for sender, receiver in pairwise(components):
        pipeline.connect(sender, receiver)
    pipeline.warm_up()
    return pipeline


def main(embedder: str, reranker: str) -> None:
    search = Search(embedder, reranker)
    for request, answer in requests():
        started = time.perf_counter()
        result = getattr(search, request.pop("do"))(**request)
        answer({"seconds": time.perf_counter() - started, "result": result})


if __name__ == "__main__":
    main(*sys.argv[1:])
