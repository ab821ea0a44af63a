"""The RAG API's tables. They are the truth; a search index can always be rebuilt from them."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from balie_kit.columns import COLUMN_TYPES, SerialId, Usd, new_metadata
from balie_kit.keys import key_table
from balie_kit.work.leases import Leased

metadata = new_metadata()
keys = key_table("rag_keys", metadata)


class Base(DeclarativeBase):
    metadata = metadata
    type_annotation_map = COLUMN_TYPES


class Collection(Base):
    __tablename__ = "rag_collections"
    __table_args__ = (UniqueConstraint("account", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str]
    # Null once deleted. The row stays, so that every process learns to drop its index.
    name: Mapped[str | None]
    settings: Mapped[dict[str, Any]] = mapped_column(default=dict)
    calibration: Mapped[dict[str, Any] | None]
    embedder: Mapped[str]
    reembedding: Mapped[bool] = mapped_column(default=False)
    # The newest row of `rag_changes`.
    revision: Mapped[int] = mapped_column(default=0)
    stamp: Mapped[str] = mapped_column(default="")
    documents: Mapped[int] = mapped_column(default=0)
    # What staff see is counted apart, so that it cannot sway a customer's search.
    chunks: Mapped[int] = mapped_column(default=0)
    terms: Mapped[int] = mapped_column(BigInteger, default=0)
    customer_chunks: Mapped[int] = mapped_column(default=0)
    customer_terms: Mapped[int] = mapped_column(BigInteger, default=0)
    customer_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    updated_at: Mapped[datetime]


class InCollection:
    collection_id: Mapped[str] = mapped_column(
        ForeignKey(Collection.id), primary_key=True, sort_order=-1
    )


class Change(InCollection, Base):
    """One version swap or deletion. An index catches up by replaying those that it missed."""

    __tablename__ = "rag_changes"

    revision: Mapped[int] = mapped_column(primary_key=True)
    # Random, so that an index made from another history (before a restore) is not trusted.
    stamp: Mapped[str]
    removed_chunks: Mapped[list[Any]]


class Document(InCollection, Base):
    """The current version of a document."""

    __tablename__ = "rag_documents"
    __table_args__ = (Index(None, "collection_id", "source"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    lang: Mapped[str | None]
    url: Mapped[str | None]
    fields: Mapped[dict[str, Any]]  # its metadata; SQLAlchemy reserves that name
    version: Mapped[int]
    revision: Mapped[int]
    digest: Mapped[str]
    recipe: Mapped[str]  # the embedder, chunker and chunk size that made its chunks
    chunks: Mapped[int]
    source: Mapped[str | None]
    origin: Mapped[str | None]
    upload_fields: Mapped[dict[str, Any]]  # the metadata that came beside its file
    file_digest: Mapped[str | None]  # of that file, and of all that reading it depends on
    updated_at: Mapped[datetime]
    parts: Mapped[list[Any]] = mapped_column(deferred=True)


class Chunk(Base):
    """Never changed, and its id is never used again: a new version has new rows."""

    __tablename__ = "rag_chunks"
    __table_args__ = (
        ForeignKeyConstraint(
            ["collection_id", "document_id"], [Document.collection_id, Document.id]
        ),
        Index(None, "collection_id", "document_id", "id"),
        Index(None, "collection_id", "revision", "id"),
        Index(None, "collection_id", "digest"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    collection_id: Mapped[str]
    document_id: Mapped[str]
    revision: Mapped[int]
    digest: Mapped[str]  # of all that its encoding depends on
    staff_only: Mapped[bool]
    tokens: Mapped[int]
    title: Mapped[str]
    section: Mapped[str | None]
    url: Mapped[str | None]
    page: Mapped[int | None]
    lang: Mapped[str | None]
    fields: Mapped[dict[str, Any]]
    tags: Mapped[list[Any]]
    text: Mapped[str]
    terms: Mapped[bytes]
    vector: Mapped[bytes]
    windows: Mapped[bytes]
    window_vectors: Mapped[bytes]


class Table(Base):
    """A sheet's rows as typed data, made from its document's parts. Never changed, like a chunk."""

    __tablename__ = "rag_tables"
    __table_args__ = (
        ForeignKeyConstraint(
            ["collection_id", "document_id"],
            [Document.collection_id, Document.id],
            ondelete="CASCADE",
        ),
        Index(None, "collection_id", "document_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    collection_id: Mapped[str]
    document_id: Mapped[str]
    staff_only: Mapped[bool]
    is_embedded: Mapped[bool]  # else its one chunk only describes it
    tags: Mapped[list[Any]]
    info: Mapped[dict[str, Any]]
    data: Mapped[bytes] = mapped_column(deferred=True)


class Wording(Base):
    """A way in which customers ask for a document. It outlives the document's versions."""

    __tablename__ = "rag_wordings"
    __table_args__ = (
        ForeignKeyConstraint(
            ["collection_id", "document_id"], [Document.collection_id, Document.id]
        ),
        Index(None, "collection_id", "reference"),
    )

    collection_id: Mapped[str] = mapped_column(primary_key=True)
    document_id: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)  # the same for what is typed alike
    # Whom it came from. Two customers may have asked alike, and each can be erased alone.
    reference: Mapped[str] = mapped_column(primary_key=True)
    section: Mapped[str | None]
    text: Mapped[str]
    embedder: Mapped[str]
    vector: Mapped[bytes]


class Term(InCollection, Base):
    """How many of a collection's chunks hold a term."""

    __tablename__ = "rag_terms"
    __table_args__ = ({"sqlite_with_rowid": False},)

    term: Mapped[int] = mapped_column(primary_key=True)
    chunks: Mapped[int]
    customer_chunks: Mapped[int]


class UrlSource(InCollection, Base):
    __tablename__ = "rag_url_sources"

    url: Mapped[str] = mapped_column(primary_key=True)
    fields: Mapped[dict[str, Any]]
    refresh_hours: Mapped[float | None]
    next_refresh_at: Mapped[datetime | None] = mapped_column(index=True)


class Site(InCollection, Base):
    """A website that is kept in step. Its pages are the documents that have it as their origin."""

    __tablename__ = "rag_sites"

    url: Mapped[str] = mapped_column(primary_key=True)
    fields: Mapped[dict[str, Any]]
    include: Mapped[list[Any]]
    exclude: Mapped[list[Any]]
    max_pages: Mapped[int]
    deleted_pages: Mapped[list[Any]]  # by staff, so a sync must not bring them back
    refresh_hours: Mapped[float | None]
    next_refresh_at: Mapped[datetime | None] = mapped_column(index=True)


class Job(Leased, Base):
    __tablename__ = "rag_jobs"
    __table_args__ = (Index(None, "collection_id", "id"), Index(None, "status", "id"))

    id: Mapped[str] = mapped_column(primary_key=True)
    collection_id: Mapped[str] = mapped_column(ForeignKey(Collection.id))
    kind: Mapped[str]
    source: Mapped[str | None]
    options: Mapped[dict[str, Any]]
    status: Mapped[str] = mapped_column(default="pending")
    fence: Mapped[int] = mapped_column(default=0)
    attempts: Mapped[int] = mapped_column(default=0)  # that failed
    available_at: Mapped[datetime]  # when it may start
    progress: Mapped[dict[str, Any]] = mapped_column(default=dict)
    error: Mapped[str | None]
    error_kind: Mapped[str | None]
    document_ids: Mapped[list[Any]] = mapped_column(default=list)
    created_at: Mapped[datetime]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)


class Upload(Base):
    """A file's bytes, until its job ends. Apart, so that a heartbeat does not rewrite them."""

    __tablename__ = "rag_uploads"

    job_id: Mapped[str] = mapped_column(ForeignKey(Job.id, ondelete="CASCADE"), primary_key=True)
    data: Mapped[bytes]


class Spend(Base):
    """What an account's answers cost, or may have cost, on one day in UTC."""

    __tablename__ = "rag_spend"

    account: Mapped[str] = mapped_column(primary_key=True)
    day: Mapped[str] = mapped_column(primary_key=True)
    usd: Mapped[Decimal] = mapped_column(Usd)
