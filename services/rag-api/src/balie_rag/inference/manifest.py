"""What the converter records about a model for the server."""

from typing import Literal

from pydantic import BaseModel

FORMAT = 2  # raise it when the converter's output changes, so that models are converted again

Role = Literal["embedder", "reranker"]
Pooling = Literal["first", "mean", "score"]


class Manifest(BaseModel):
    fingerprint: str  # of the content, so it is the same on every machine and under any name
    tokenizer: str  # models with the same value can share one
    dimensions: int
    max_tokens: int
    pooling: Pooling
    query_prompt: str
    passage_prompt: str
