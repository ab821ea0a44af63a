"""Work that takes a while: files, URLs, sites and reindexing."""

import math
import unicodedata
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Response, UploadFile
from pydantic import TypeAdapter, ValidationError

from balie_contracts.base import Page
from balie_contracts.documents import (
    DocumentId,
    JobInfo,
    JobStatus,
    Metadata,
    SiteInfo,
    SiteRequest,
    UrlRequest,
    UrlSourceInfo,
)
from balie_kit.config_file import describe
from balie_kit.errors import Invalid, TooLarge
from balie_kit.web.auth import AdminCaller, StaffCaller
from balie_rag.api.routes import COLLECTION, CollectionName, Cursor, Limit, Rag, page_of
from balie_rag.jobs.intake import FileOptions
from balie_rag.jobs.worker import raise_unless_completed
from balie_rag.schema import Job

router = APIRouter(prefix=COLLECTION, tags=["ingestion"])

Wait = Annotated[bool, Query(description="Answer when it is done: 200, or 4xx with the cause.")]
_STARTS_A_JOB: dict[str, Any] = {
    "status_code": 202,
    "responses": {200: {"model": JobInfo, "description": "With `wait`: it is searchable."}},
}
_METADATA: TypeAdapter[dict[str, Any]] = TypeAdapter(Metadata)


@router.post("/files", summary="Read a file into a collection", **_STARTS_A_JOB)
async def upload_file(
    collection: CollectionName,
    file: UploadFile,
    caller: StaffCaller,
    rag: Rag,
    response: Response,
    wait: Wait = False,
    id: Annotated[DocumentId | None, Form(description="Default: the file's name.")] = None,
    metadata: Annotated[str, Form(description="JSON; added to this file's earlier.")] = "{}",
    prefix: Annotated[str, Form(max_length=100, description="Put before every id.")] = "",
    origin: Annotated[str | None, Form(max_length=1000, description="Its folder.")] = None,
    replace: Annotated[bool, Form(description="Overwrite what has another origin.")] = True,
    if_similar: Annotated[
        Literal["keep", "ask"],
        Form(description="`ask` refuses what looks like a new version of another document."),
    ] = "keep",
) -> JobInfo:
    """PDF, DOCX, XLSX, CSV, HTML, Markdown, text or JSON Lines. Makes the collection if new."""
    # Some browsers send a whole path, and macOS writes accents as separate characters.
    name = unicodedata.normalize("NFC", PureWindowsPath(file.filename or "").name)
    if not name.strip() or len(name) > 255:
        raise Invalid("The file needs a name, of at most 255 characters.")
    if (file.size or 0) > rag.limits.max_bytes:
        raise TooLarge(f"{name}: {rag.limits.too_large}")
    try:
        fields = _METADATA.validate_json(metadata)
    except ValidationError as error:
        raise Invalid(f"metadata: {describe(error.errors())}") from None
    options = FileOptions(name, file.content_type, fields, origin, prefix, replace, if_similar)
    found = await rag.collections.find_or_make(caller.account, collection)
    job = await rag.intake.add_file(found.id, id or name, await file.read(), options)
    return await _report(job, wait, rag, response)


@router.post("/urls", summary="Read a URL into a collection, once or regularly", **_STARTS_A_JOB)
async def add_url(
    collection: CollectionName,
    body: UrlRequest,
    caller: StaffCaller,
    rag: Rag,
    response: Response,
    wait: Wait = False,
) -> JobInfo:
    """The URL is the document's id."""
    found = await rag.collections.find_or_make(caller.account, collection)
    return await _report(await rag.intake.add_url(found.id, body), wait, rag, response)


@router.get("/urls", summary="List the URLs and their schedules")
async def list_urls(
    collection: CollectionName,
    caller: StaffCaller,
    rag: Rag,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[UrlSourceInfo]:
    found = await rag.collections.find(caller.account, collection)
    urls = await rag.intake.urls(found.id, cursor, limit + 1)
    return page_of([UrlSourceInfo.model_validate(url) for url in urls], limit, lambda url: url.url)


@router.post("/sites", summary="Read a whole website, or sync it", **_STARTS_A_JOB)
async def add_site(
    collection: CollectionName,
    body: SiteRequest,
    caller: StaffCaller,
    rag: Rag,
    response: Response,
    wait: Wait = False,
) -> JobInfo:
    """Each page is a document, with its address as its id. Pages that have gone are removed."""
    found = await rag.collections.find_or_make(caller.account, collection)
    return await _report(await rag.intake.add_site(found.id, body), wait, rag, response)


@router.get("/sites", summary="List the websites, each with its last sync")
async def list_sites(
    collection: CollectionName,
    caller: StaffCaller,
    rag: Rag,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[SiteInfo]:
    found = await rag.collections.find(caller.account, collection)
    return page_of(await rag.sites.page(found, cursor, limit + 1), limit, lambda site: site.url)


@router.delete("/sites", status_code=204, summary="Remove a website and its pages")
async def delete_site(
    collection: CollectionName,
    url: Annotated[str, Query(max_length=512)],
    caller: StaffCaller,
    rag: Rag,
) -> None:
    await rag.sites.delete(await rag.collections.find(caller.account, collection), url)


@router.post("/reindex", summary="Rebuild the index from the database", **_STARTS_A_JOB)
async def reindex_collection(
    collection: CollectionName,
    caller: AdminCaller,
    rag: Rag,
    response: Response,
    wait: Wait = False,
) -> JobInfo:
    """Only documents that another embedder or chunk size made are embedded again."""
    found = await rag.collections.find(caller.account, collection)
    return await _report(await rag.collections.reindex(found.id), wait, rag, response)


@router.get("/jobs", summary="List jobs, newest first")
async def list_jobs(
    collection: CollectionName,
    caller: StaffCaller,
    rag: Rag,
    status: JobStatus | None = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[JobInfo]:
    found = await rag.collections.find(caller.account, collection)
    jobs = await rag.queue.newest(found.id, status, cursor, limit + 1)
    return page_of([JobInfo.model_validate(job) for job in jobs], limit, lambda job: job.id)


@router.get("/jobs/{job_id}", summary="Read a job's progress or outcome")
async def get_job(
    collection: CollectionName,
    job_id: str,
    caller: StaffCaller,
    rag: Rag,
    wait_seconds: Annotated[float, Query(ge=0, le=30, description="For it to end.")] = 0,
) -> JobInfo:
    found = await rag.collections.find(caller.account, collection)
    return JobInfo.model_validate(await rag.queue.get(found.id, job_id, wait_seconds))


@router.delete("/jobs/{job_id}", status_code=204, summary="Forget a job that has ended")
async def delete_job(
    collection: CollectionName, job_id: str, caller: StaffCaller, rag: Rag
) -> None:
    """Also its source's earlier failures. What it stored stays. A URL that has no document is
    not fetched again.
    """
    found = await rag.collections.find(caller.account, collection)
    await rag.queue.forget(found.id, job_id)


async def _report(job: Job, wait: bool, rag: Rag, response: Response) -> JobInfo:
    if wait:
        job = await rag.queue.get(job.collection_id, job.id, wait_seconds=math.inf)
        raise_unless_completed(job)
        response.status_code = 200
    return JobInfo.model_validate(job)
