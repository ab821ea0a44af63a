"""Haystack tuned for speed: `haystack_tuned EMBEDDER [RERANKER]`.

The models are 8-bit, and BM25 joins the dense search, so that the four best chunks hold the answer
as often as the usual pipeline's do. A reranker then only has to put those four in order.
"""

import sys

from haystack import Document
from haystack.components.joiners import DocumentJoiner
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.retrievers.in_memory import (
    InMemoryBM25Retriever,
    InMemoryEmbeddingRetriever,
)

from benchmarks.peers.haystack_library import CANDIDATES, TOP_K, Library, chain
from benchmarks.peers.onnx_models import DocumentEmbedder, Network, Ranker, TextEmbedder

# Words and overlap, chosen from 60, 120 and 250 words on the calibrate split. Short chunks are
# the cheapest to rerank. Without a reranker, fewer and longer ones are both faster and better.
_TO_RERANK, _NOT_TO_RERANK = (60, 15), (120, 20)


class Tuned(Library):
    def __init__(self, embedder: str, reranker: str | None = None) -> None:
        network = Network(embedder, scores=False)
        sizes = _TO_RERANK if reranker else _NOT_TO_RERANK
        super().__init__(DocumentSplitter("word", *sizes), DocumentEmbedder(network))
        self._ranker = {"rank": Ranker(Network(reranker, scores=True))} if reranker else {}
        self._querying = chain(
            embed=TextEmbedder(network),
            dense=InMemoryEmbeddingRetriever(self.store, top_k=CANDIDATES),
            join=DocumentJoiner("reciprocal_rank_fusion", top_k=TOP_K),
            **self._ranker,
        )
        self._querying.add_component("words", InMemoryBM25Retriever(self.store, top_k=CANDIDATES))
        self._querying.connect("words", "join")

    def find(self, query: str, filters: dict[str, str]) -> list[Document]:
        inputs = {
            "embed": {"text": query},
            "dense": {"filters": filters},
            "words": {"query": query, "filters": filters},
            **{name: {"query": query} for name in self._ranker},
        }
        [last] = self._querying.run(inputs).values()
        return list(last["documents"])


if __name__ == "__main__":
    Tuned(*sys.argv[1:]).serve()
