"""Managing knowledge: collections, documents, ingest jobs, URLs and sites."""

import json
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, Field

from balie_contracts.base import NOT_BLANK, RequestModel, ResponseModel, visible
from balie_contracts.causes import cause_field
from balie_contracts.sites import MOST_SKIPS_LISTED, SkippedPage, SkipReason

MAX_TEXT_CHARACTERS = 5_000_000
MAX_METADATA_CHARACTERS = 16_000
MAX_METADATA_DEPTH = 16
MAX_WORDING_CHARACTERS = 500
MAX_WORDINGS = 1000  # of one document


def depth_of(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth_of, value.values() if isinstance(value, dict) else value), default=0)


def _within_limit(metadata: dict[str, Any]) -> dict[str, Any]:
    if depth_of(metadata) > MAX_METADATA_DEPTH:
        raise ValueError(f"at most {MAX_METADATA_DEPTH} levels deep")
    if len(json.dumps(metadata, ensure_ascii=False, allow_nan=False)) > MAX_METADATA_CHARACTERS:
        raise ValueError(f"at most {MAX_METADATA_CHARACTERS:,} characters of JSON")
    return metadata


DocumentId = Annotated[
    str, Field(min_length=1, max_length=512, pattern=r"^[^\x00-\x1f]+$", examples=["trocas.md"])
]
Metadata = Annotated[
    dict[str, Any],
    AfterValidator(_within_limit),
    Field(
        description="For filters. `audience: staff` keeps the document from customers.",
        examples=[{"category": "trocas", "product": "cafeteira"}],
    ),
]
WordingText = Annotated[
    str,
    Field(max_length=MAX_WORDING_CHARACTERS, pattern=r"\S", examples=["da pra devolver?"]),
    NOT_BLANK,
]
Title = Annotated[
    str, Field(max_length=1000), AfterValidator(lambda title: title and visible(title))
]
Reference = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,100}$")]
JobStatus = Literal["pending", "running", "completed", "failed", "cancelled"]


class CollectionSettings(RequestModel):
    """What is null follows `balie.yaml`."""

    chunk_tokens: int | None = Field(None, ge=64, le=500, examples=[400])
    chunk_overlap: float | None = Field(
        None, ge=0, le=0.5, description="As a share of `chunk_tokens`.", examples=[0.15]
    )
    cache_augmented: bool | None = Field(
        None, description="Give the model the whole collection instead of searching it."
    )


class GateState(ResponseModel):
    status: Literal["default", "calibrated", "stale"] = Field(
        description="`stale`: the models or the chunking changed, so the default gate is used."
    )
    calibrated_at: datetime | None = None
    report: dict[str, Any] | None = Field(None, description="What calibrating answered.")


class CollectionInfo(ResponseModel):
    name: str = Field(examples=["default"])
    status: Literal["ready", "reembedding"]
    documents: int
    chunks: int
    tokens: int = Field(description="In the chunks that customers may see.")
    gate: GateState
    settings: CollectionSettings = Field(description="As they are in effect.")
    cache_augmented_active: bool = Field(description="Opted in, and within the token limit.")
    updated_at: datetime


class DocumentRequest(RequestModel):
    title: Title = Field(description="Empty if it has none.", examples=["Trocas e devoluções"])
    text: str = Field(
        max_length=MAX_TEXT_CHARACTERS,
        description="Markdown or plain text.",
        examples=["## Prazo\n\nVocê pode devolver um produto em até 7 dias após a entrega."],
    )
    lang: str | None = Field(None, max_length=16, examples=["pt"])
    url: str | None = Field(None, max_length=2000, description="Shown when it is cited.")
    metadata: Metadata | None = None
    wordings: list[WordingText] | None = Field(
        None,
        max_length=MAX_WORDINGS,
        description="Ways in which customers ask for it, which are searched and never shown."
        " Default: those that it has.",
    )
    if_version: int | None = Field(
        None,
        ge=0,
        description="The `version` that you edited, or 0 for a new document."
        " If someone else has changed it since, the answer is 409.",
    )


class NewWording(RequestModel):
    text: WordingText
    reference: Reference | None = Field(
        None, description="Your name for where it came from, by which you can remove it."
    )


class WordingsRequest(RequestModel):
    document_id: DocumentId
    section: str | None = Field(
        None, max_length=2000, description="The `section` that answers them, in a long document."
    )
    wordings: list[NewWording] = Field(max_length=MAX_WORDINGS)


class WordingsRemoval(RequestModel):
    """Removes each wording that has one of the references or reads like one of the texts."""

    document_id: DocumentId | None = Field(None, description="Default: from any document.")
    references: list[Reference] = Field([], max_length=MAX_WORDINGS, examples=[["ticket-1042"]])
    texts: list[WordingText] = Field([], max_length=MAX_WORDINGS)


class DocumentInfo(ResponseModel):
    id: str
    title: str
    lang: str | None
    url: str | None
    metadata: dict[str, Any]
    version: int = Field(description="Starts at 1, and rises with each change.")
    chunks: int
    source: str | None = Field(description="The id of the file, or the URL, it was read from.")
    origin: str | None = Field(description="The folder or the website that it was found in.")
    updated_at: datetime


class DocumentDetail(DocumentInfo):
    text: str
    wordings: list[str] = Field([], description="Ways in which customers ask for it.")


class StoredDocument(DocumentInfo):
    changed: bool = Field(description="False when it was already stored exactly like this.")
    embedded: int = Field(description="How many of its chunks had to be embedded.")


class ChunkInfo(ResponseModel):
    id: int
    document_id: str
    section: str | None
    url: str | None
    page: int | None
    lang: str | None
    text: str
    tokens: int
    staff_only: bool
    metadata: dict[str, Any] = Field(description="Its own, on top of the document's.")


class JobProgress(BaseModel):
    documents_total: int = 0
    documents_done: int = 0
    documents_changed: int = 0
    documents_removed: int = 0
    chunks_embedded: int = 0
    fraction: float = Field(0, description="From 0 to 1.")
    looks_like: list[str] = Field(
        [], description="Documents of which this file seems to be a new version."
    )
    pages_skipped: dict[SkipReason, int] = Field({}, description="Of a site, by reason.")
    skipped: list[SkippedPage] = Field(
        [], description=f"The first {MOST_SKIPS_LISTED} pages for each reason."
    )


class JobInfo(ResponseModel):
    id: str
    kind: Literal["file", "url", "site", "reindex"]
    source: str | None = Field(description="The file's id, or the URL.", examples=["faq.xlsx"])
    status: JobStatus
    progress: JobProgress
    error: str | None = Field(description="Why it failed, or why it is waiting to try again.")
    error_cause: ClassVar = cause_field("error")
    document_ids: list[str] = Field(description="What the source holds, once it is completed.")
    created_at: datetime
    finished_at: datetime | None


class UrlRequest(RequestModel):
    url: str = Field(
        max_length=512, pattern=r"^(?i:https?)://\S+$", examples=["https://example.com/ajuda"]
    )
    metadata: Metadata | None = Field(None, description="Added to what was given before.")
    refresh_hours: float | None = Field(
        None,
        ge=0,
        le=8760,
        description="0 stops refreshing; under 0.1 counts as 0.1. Default: as it was last given.",
    )


class UrlSourceInfo(ResponseModel):
    url: str = Field(description="Also the id of its document.")
    refresh_hours: float | None
    next_refresh_at: datetime | None


Patterns = Annotated[
    list[Annotated[str, Field(max_length=200, pattern=r"\S")]], Field(max_length=50)
]


class SiteRequest(UrlRequest):
    """`url` is the page to start from, or a sitemap. What is left out stays as last given."""

    include: Patterns | None = Field(
        None,
        description="Only pages with one of these in their path or query. `*` stands for any text.",
    )
    exclude: Patterns | None = Field(
        None, description="No pages with one of these.", examples=[["/blog/", "?page="]]
    )
    max_pages: int | None = Field(None, ge=1, le=10_000, description="At first, 500.")


class SiteInfo(ResponseModel):
    url: str = Field(description="Also the `origin` of its documents.")
    include: list[str]
    exclude: list[str]
    max_pages: int
    refresh_hours: float | None
    next_refresh_at: datetime | None
    pages: int = Field(description="How many documents it has.")
    last_job: JobInfo | None = Field(description="Its newest sync, without `document_ids`.")
