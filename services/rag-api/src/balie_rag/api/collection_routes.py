"""Collections: their state, settings and gate."""

from fastapi import APIRouter

from balie_contracts.base import Page
from balie_contracts.calibration import CalibrationReport, CalibrationRequest
from balie_contracts.documents import CollectionInfo, CollectionSettings
from balie_kit.web.auth import AdminCaller, StaffCaller
from balie_rag.api.routes import COLLECTION, CollectionName, Cursor, Limit, Rag, page_of

router = APIRouter(tags=["collections"])


@router.get("/v1/collections", summary="List collections, by name")
async def list_collections(
    caller: StaffCaller, rag: Rag, cursor: Cursor = None, limit: Limit = 100
) -> Page[CollectionInfo]:
    found = await rag.collections.page(caller.account, cursor, limit + 1)
    return page_of([rag.search.describe(row) for row in found], limit, lambda info: info.name)


@router.get(COLLECTION, summary="Read a collection's counts, settings and gate")
async def get_collection(
    collection: CollectionName, caller: StaffCaller, rag: Rag
) -> CollectionInfo:
    return rag.search.describe(await rag.collections.find(caller.account, collection))


@router.delete(COLLECTION, status_code=204, summary="Delete a collection and all that it holds")
async def delete_collection(collection: CollectionName, caller: AdminCaller, rag: Rag) -> None:
    await rag.collections.delete((await rag.collections.find(caller.account, collection)).id)


@router.patch(f"{COLLECTION}/settings", summary="Change a collection's settings")
async def change_collection_settings(
    collection: CollectionName, body: CollectionSettings, caller: AdminCaller, rag: Rag
) -> CollectionInfo:
    """Makes the collection if new. A new chunk size starts a job that cuts its documents again."""
    found = await rag.collections.find_or_make(caller.account, collection)
    return rag.search.describe(await rag.collections.change_settings(found.id, body))


@router.post(f"{COLLECTION}/calibrate", summary="Fit the gate to labelled questions")
async def calibrate_gate(
    collection: CollectionName, body: CalibrationRequest, caller: AdminCaller, rag: Rag
) -> CalibrationReport:
    """Runs one search for each question. A gate fitted on too few needs `force`."""
    found = await rag.collections.find(caller.account, collection)
    return await rag.search.calibrate(found, body)


@router.delete(f"{COLLECTION}/calibration", status_code=204, summary="Go back to the default gate")
async def reset_gate(collection: CollectionName, caller: AdminCaller, rag: Rag) -> None:
    await rag.search.use_default_gate(await rag.collections.find(caller.account, collection))
