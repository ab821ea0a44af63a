"""The RAG API's environment."""

from typing import Literal

from pydantic import Field, SecretStr

from balie_kit.settings import CommonSettings


class Settings(CommonSettings):
    index: Literal["qdrant", "pgvector"] = "qdrant"
    qdrant_url: str | None = Field(None, pattern=r"^https?://")  # without it, Qdrant Edge
    qdrant_api_key: SecretStr | None = None
    inference_threads: int | None = Field(None, gt=0)
    lease_seconds: float = Field(30, gt=0)
