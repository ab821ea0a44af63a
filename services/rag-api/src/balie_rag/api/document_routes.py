"""Documents and their chunks."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from balie_contracts.base import Page
from balie_contracts.documents import (
    ChunkInfo,
    DocumentDetail,
    DocumentId,
    DocumentInfo,
    DocumentRequest,
    StoredDocument,
    WordingsRemoval,
    WordingsRequest,
)
from balie_kit.web.auth import StaffCaller
from balie_rag.api.routes import COLLECTION, CollectionName, Cursor, Limit, Rag, page_of
from balie_rag.ingestion.metadata import document_from
from balie_rag.ingestion.service import Provenance
from balie_rag.library.documents import describe_document
from balie_rag.library.wordings import add_wordings, remove_wordings

router = APIRouter(prefix=COLLECTION, tags=["documents"])

DOCUMENT = "/documents/{id:path}"
Id = Annotated[DocumentId, Path(description="Yours to choose. It may hold slashes.")]


@router.put(DOCUMENT, summary="Store a document, or replace it")
async def put_document(
    collection: CollectionName, id: Id, body: DocumentRequest, caller: StaffCaller, rag: Rag
) -> StoredDocument:
    """Answers once it is searchable, and makes the collection if that is new."""
    document = await document_from(id, body, rag.limits)
    found = await rag.collections.find_or_make(caller.account, collection)
    outcome = await rag.ingestor.put(
        found, id, document, Provenance(), wordings=body.wordings, if_version=body.if_version
    )
    info = dict(describe_document(outcome.document))
    return StoredDocument(**info, changed=outcome.changed, embedded=outcome.embedded)


@router.get("/documents", summary="List documents, by id")
async def list_documents(
    collection: CollectionName,
    caller: StaffCaller,
    rag: Rag,
    q: Annotated[str | None, Query(max_length=200, description="In the id or title.")] = None,
    id: Annotated[list[DocumentId] | None, Query(max_length=100, description="Only these.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[DocumentInfo]:
    found = await rag.collections.find(caller.account, collection)
    documents = await rag.documents.page(found, q, id, cursor, limit + 1)
    return page_of(documents, limit, lambda document: document.id)


@router.get(DOCUMENT, summary="Read a document")
async def get_document(
    collection: CollectionName, id: Id, caller: StaffCaller, rag: Rag
) -> DocumentDetail:
    return await rag.documents.get(await rag.collections.find(caller.account, collection), id)


@router.delete(DOCUMENT, status_code=204, summary="Delete a document")
async def delete_document(
    collection: CollectionName, id: Id, caller: StaffCaller, rag: Rag
) -> None:
    """Also cancels its waiting uploads and, for a URL, its refreshes."""
    await rag.documents.delete(await rag.collections.find(caller.account, collection), id)


@router.get("/chunks", summary="List a document's chunks, in reading order")
async def list_chunks(
    collection: CollectionName,
    document_id: Annotated[DocumentId, Query()],
    caller: StaffCaller,
    rag: Rag,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{0,18}$")] = "",
    limit: Limit = 100,
) -> Page[ChunkInfo]:
    found = await rag.collections.find(caller.account, collection)
    chunks = await rag.documents.chunks(found, document_id, int(cursor or 0), limit + 1)
    return page_of(chunks, limit, lambda chunk: chunk.id)


@router.post("/wordings", status_code=204, summary="Add ways in which customers ask for a document")
async def add_document_wordings(
    collection: CollectionName, body: WordingsRequest, caller: StaffCaller, rag: Rag
) -> None:
    """They are searched and never shown. A question that is exactly one of them always passes."""
    await add_wordings(rag.ingestor, await rag.collections.find(caller.account, collection), body)


@router.post("/wordings/remove", status_code=204, summary="Remove wordings")
async def remove_document_wordings(
    collection: CollectionName, body: WordingsRemoval, caller: StaffCaller, rag: Rag
) -> None:
    """A POST, so that customers' words stay out of URLs. What is already gone is no error."""
    found = await rag.collections.find(caller.account, collection)
    await remove_wordings(rag.ingestor, found, body)
    await rag.database.drop_deleted_pages()  # they may be the words of a customer who is erased
