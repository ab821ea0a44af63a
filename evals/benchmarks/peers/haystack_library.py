"""What the usual and the tuned Haystack share: a store of collections, and the requests to it."""

import time
from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any

from haystack import Document, Pipeline
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.writers import DocumentWriter
from haystack.document_stores.in_memory import InMemoryDocumentStore

from benchmarks.peers.protocol import requests

TOP_K = 4
CANDIDATES = 12


class Library(ABC):
    """One pair of pipelines serves every collection, so each model is in memory once."""

    def __init__(self, splitter: DocumentSplitter, embedder: Any) -> None:
        self.store = InMemoryDocumentStore()
        self._indexing = chain(split=splitter, embed=embedder, write=DocumentWriter(self.store))

    @abstractmethod
    def find(self, query: str, filters: dict[str, str]) -> list[Document]: ...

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
        self.store.delete_documents([d.id for d in self.store.filter_documents(_in(collection))])

    def search(self, collection: str, query: str) -> list[tuple[str, str]]:
        return [(each.meta["document"], each.content) for each in self.find(query, _in(collection))]

    def serve(self) -> None:
        for request, answer in requests():
            started = time.perf_counter()
            result = getattr(self, request.pop("do"))(**request)
            answer({"seconds": time.perf_counter() - started, "result": result})


def chain(**components: Any) -> Pipeline:
    pipeline = Pipeline()
    for name, component in components.items():
        pipeline.add_component(name, component)
    for sender, receiver in pairwise(components):
        pipeline.connect(sender, receiver)
    pipeline.warm_up()
    return pipeline


def _in(collection: str) -> dict[str, str]:
    return {"field": "meta.collection", "operator": "==", "value": collection}
