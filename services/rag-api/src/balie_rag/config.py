"""The RAG API's part of `balie.yaml`."""

from decimal import Decimal
from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from balie_kit.config_file import Section
from balie_kit.llm.prices import Price
from balie_rag.inference.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER
from balie_rag.ingestion.chunking import DEFAULT_OVERLAP, DEFAULT_SIZE
from balie_rag.ingestion.readers import Limits


class Answers(Section):
    daily_spend_usd: Decimal = Field(Decimal(10), ge=0, le=1_000_000)  # for each account
    max_tokens: int = Field(2048, ge=256)
    timeout_seconds: float = Field(45, gt=0)  # for all model calls of one answer
    language: Literal["pt", "nl", "es", "en"] = "en"  # when neither question nor passage tells


class Knowledge(Section):
    embedder: str = DEFAULT_EMBEDDER
    reranker: str = DEFAULT_RERANKER
    chunk_tokens: int = Field(DEFAULT_SIZE, ge=64, le=500)
    chunk_overlap: float = Field(round(DEFAULT_OVERLAP / DEFAULT_SIZE, 3), ge=0, le=0.5)
    cache_augmented_max_tokens: int = Field(30_000, gt=0)
    allow_private_urls: bool = False
    site_pause_seconds: float = Field(0.25, ge=0, le=60)
    limits: Limits = Limits()
    answers: Answers = Answers()


class Config(Section):
    model_config = ConfigDict(extra="ignore")  # the other sections are the agent's

    knowledge: Knowledge = Knowledge()
    prices: dict[str, Price] = Field(default_factory=dict)

    @field_validator("prices", mode="before")
    @classmethod
    def _allow_empty_heading(cls, prices: object) -> object:
        return prices or {}
