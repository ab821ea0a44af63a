"""Haystack's usual dense search with a cross-encoder: `haystack_search EMBEDDER RERANKER`."""

import sys

from haystack import Document
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.retrievers.in_memory import InMemoryEmbeddingRetriever
from haystack_integrations.components.embedders.sentence_transformers import (
    SentenceTransformersDocumentEmbedder,
    SentenceTransformersTextEmbedder,
)
from haystack_integrations.components.rankers.sentence_transformers import (
    SentenceTransformersSimilarityRanker,
)

from benchmarks.peers.haystack_library import CANDIDATES, TOP_K, Library, chain

_CHUNK_WORDS, _OVERLAP_WORDS = 250, 30  # about 400 tokens; both models read at most 512
_TITLE = ["title"]


class Usual(Library):
    def __init__(self, embedder: str, reranker: str) -> None:
        # The embedder is published in bfloat16, which most processors have to emulate.
        precision = {"model_kwargs": {"dtype": "float32"}}
        embedding = {"model": embedder, "normalize_embeddings": True, "progress_bar": False}
        embedding |= precision
        super().__init__(
            DocumentSplitter("word", _CHUNK_WORDS, _OVERLAP_WORDS),
            SentenceTransformersDocumentEmbedder(meta_fields_to_embed=_TITLE, **embedding),
        )
        self._querying = chain(
            embed=SentenceTransformersTextEmbedder(**embedding),
            retrieve=InMemoryEmbeddingRetriever(self.store, top_k=CANDIDATES),
            rank=SentenceTransformersSimilarityRanker(
                model=reranker, top_k=TOP_K, meta_fields_to_embed=_TITLE, **precision
            ),
        )

    def find(self, query: str, filters: dict[str, str]) -> list[Document]:
        inputs = {
            "embed": {"text": query},
            "retrieve": {"filters": filters},
            "rank": {"query": query},
        }
        return list(self._querying.run(inputs)["rank"]["documents"])


if __name__ == "__main__":
    Usual(*sys.argv[1:]).serve()
