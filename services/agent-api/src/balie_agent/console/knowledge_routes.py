"""The documents that the account's agents search, for staff who have no key to the RAG API."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request

from balie_agent.console.knowledge import Knowledge
from balie_agent.reports.golden import GoldenSet
from balie_contracts import documents as wire
from balie_contracts.base import Page
from balie_contracts.calibration import (
    ENOUGH_ANSWERABLE,
    ENOUGH_UNANSWERABLE,
    CalibrationReport,
    CalibrationRequest,
)
from balie_contracts.rag import SearchRequest, SearchResponse
from balie_contracts.reports import MarkCount, MarkCounts, MarksCalibration
from balie_kit.errors import Conflict, NotFound
from balie_kit.web.auth import AdminCaller, StaffCaller

# In the query, because a browser would resolve an id such as `a/../b` in the path.
Id = Annotated[wire.DocumentId, Query(description="The document's id.")]
Limit = Annotated[int, Query(ge=1, le=200)]
Short = Annotated[str | None, Query(max_length=1000)]

_SLOW_SECONDS = 900  # for thousands of searches, or of pages to remove
_FILE = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
_UPLOAD = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FILE}}}}


def knowledge_router(knowledge: Knowledge, golden: GoldenSet) -> APIRouter:
    router = APIRouter(prefix="/v1/knowledge", tags=["knowledge"])
    call = knowledge.call

    async def page(caller: StaffCaller, collection: str, of: str, **params: Any) -> Any:
        return await call(caller.account, "GET", collection, of, params=params)

    @router.get("", summary="List the collections that agents search")
    async def list_collections(caller: StaffCaller) -> Page[wire.CollectionInfo]:
        """One that holds nothing yet is left out; the first upload makes it."""
        found = []
        for name in knowledge.collections(caller.account):
            with suppress(NotFound):
                found.append(await call(caller.account, "GET", name))
        return Page[wire.CollectionInfo](items=found)

    @router.get("/{collection}/documents", summary="List documents, by id")
    async def list_documents(
        caller: StaffCaller,
        collection: str,
        q: Short = None,
        cursor: Short = None,
        limit: Limit = 50,
    ) -> Page[wire.DocumentInfo]:
        found = await page(caller, collection, "documents", q=q, cursor=cursor, limit=limit)
        return Page[wire.DocumentInfo].model_validate(found)

    @router.get("/{collection}/document", summary="Read a document")
    async def get_document(caller: StaffCaller, collection: str, id: Id) -> wire.DocumentDetail:
        found = await call(caller.account, "GET", collection, "documents", id)
        return wire.DocumentDetail.model_validate(found)

    @router.put("/{collection}/document", summary="Store a document, or replace it")
    async def put_document(
        caller: StaffCaller, collection: str, id: Id, document: wire.DocumentRequest
    ) -> wire.StoredDocument:
        body = document.model_dump(mode="json")
        stored = await call(caller.account, "PUT", collection, "documents", id, json=body)
        return wire.StoredDocument.model_validate(stored)

    @router.delete("/{collection}/document", status_code=204, summary="Delete a document")
    async def delete_document(caller: StaffCaller, collection: str, id: Id) -> None:
        await call(caller.account, "DELETE", collection, "documents", id)

    @router.get("/{collection}/chunks", summary="List a document's chunks")
    async def list_chunks(
        caller: StaffCaller, collection: str, id: Id, cursor: Short = None, limit: Limit = 50
    ) -> Page[wire.ChunkInfo]:
        found = await page(caller, collection, "chunks", document_id=id, cursor=cursor, limit=limit)
        return Page[wire.ChunkInfo].model_validate(found)

    @router.post(
        "/{collection}/files", status_code=202, summary="Upload a file", openapi_extra=_UPLOAD
    )
    async def upload_file(caller: StaffCaller, collection: str, request: Request) -> wire.JobInfo:
        """Takes the form of the RAG API's own upload, and streams it there."""
        passed = ("content-type", "content-length")
        headers = {name: value for name, value in request.headers.raw if name.decode() in passed}
        job = await call(
            caller.account, "POST", collection, "files", content=request.stream(), headers=headers
        )
        return wire.JobInfo.model_validate(job)

    @router.post("/{collection}/urls", status_code=202, summary="Add a web page")
    async def add_url(caller: StaffCaller, collection: str, body: wire.UrlRequest) -> wire.JobInfo:
        job = await call(caller.account, "POST", collection, "urls", json=body.model_dump())
        return wire.JobInfo.model_validate(job)

    @router.post("/{collection}/sites", status_code=202, summary="Add a website, or sync it")
    async def add_site(
        caller: StaffCaller, collection: str, body: wire.SiteRequest
    ) -> wire.JobInfo:
        job = await call(caller.account, "POST", collection, "sites", json=body.model_dump())
        return wire.JobInfo.model_validate(job)

    @router.get("/{collection}/sites", summary="List the websites, each with its last sync")
    async def list_sites(
        caller: StaffCaller, collection: str, cursor: Short = None, limit: Limit = 50
    ) -> Page[wire.SiteInfo]:
        found = await page(caller, collection, "sites", cursor=cursor, limit=limit)
        return Page[wire.SiteInfo].model_validate(found)

    @router.delete("/{collection}/sites", status_code=204, summary="Remove a website and its pages")
    async def delete_site(
        caller: StaffCaller, collection: str, url: Annotated[str, Query(max_length=512)]
    ) -> None:
        await call(
            caller.account,
            "DELETE",
            collection,
            "sites",
            params={"url": url},
            timeout=_SLOW_SECONDS,
        )

    @router.post("/{collection}/wordings", status_code=204, summary="Add wordings to a document")
    async def add_document_wordings(
        caller: StaffCaller, collection: str, body: wire.WordingsRequest
    ) -> None:
        await call(caller.account, "POST", collection, "wordings", json=body.model_dump())

    @router.post("/{collection}/wordings/remove", status_code=204, summary="Remove wordings")
    async def remove_document_wordings(
        caller: StaffCaller, collection: str, body: wire.WordingsRemoval
    ) -> None:
        await call(caller.account, "POST", collection, "wordings", "remove", json=body.model_dump())

    @router.get("/{collection}/jobs", summary="List uploads and their progress, newest first")
    async def list_jobs(
        caller: StaffCaller,
        collection: str,
        status: wire.JobStatus | None = None,
        cursor: Short = None,
        limit: Limit = 50,
    ) -> Page[wire.JobInfo]:
        found = await page(caller, collection, "jobs", status=status, cursor=cursor, limit=limit)
        return Page[wire.JobInfo].model_validate(found)

    @router.delete(
        "/{collection}/jobs/{job_id}", status_code=204, summary="Dismiss an upload's outcome"
    )
    async def dismiss_job(caller: StaffCaller, collection: str, job_id: str) -> None:
        await call(caller.account, "DELETE", collection, "jobs", job_id)

    @router.post("/{collection}/search", summary="Try a search")
    async def search_collection(
        caller: StaffCaller, collection: str, body: SearchRequest
    ) -> SearchResponse:
        found = await call(caller.account, "POST", collection, "search", json=body.model_dump())
        return SearchResponse.model_validate(found)

    @router.get("/{collection}/marks", summary="Count the marked questions that calibrating needs")
    async def count_marks(caller: StaffCaller, collection: str) -> MarkCounts:
        knowledge.require_own(caller.account, collection)
        labels = [each.answerable for each in await golden.questions(caller.account, collection)]
        return MarkCounts(
            answerable=MarkCount(marked=labels.count(True), needed=ENOUGH_ANSWERABLE),
            unanswerable=MarkCount(marked=labels.count(False), needed=ENOUGH_UNANSWERABLE),
        )

    @router.post("/{collection}/calibrate", summary="Fit the gate to the marked questions")
    async def calibrate_gate(
        caller: AdminCaller, collection: str, body: MarksCalibration
    ) -> CalibrationReport:
        """Takes a search for each. With too few, the gate stays as it was unless `force` is set."""
        knowledge.require_own(caller.account, collection)
        if not (questions := await golden.questions(caller.account, collection)):
            raise Conflict("No questions are marked yet.")
        request = CalibrationRequest(questions=questions, force=body.force).model_dump()
        report = await call(
            caller.account, "POST", collection, "calibrate", json=request, timeout=_SLOW_SECONDS
        )
        return CalibrationReport.model_validate(report)

    @router.delete("/{collection}/calibration", status_code=204, summary="Use the default gate")
    async def reset_gate(caller: AdminCaller, collection: str) -> None:
        await call(caller.account, "DELETE", collection, "calibration")

    return router
