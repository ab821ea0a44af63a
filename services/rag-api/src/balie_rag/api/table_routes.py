"""Listing a collection's tables, and querying their rows."""

from typing import Annotated

from fastapi import APIRouter, Query

from balie_contracts.rag import Audience, Filter
from balie_contracts.tables import TableList, TableQuery, TableRows
from balie_kit.errors import Forbidden
from balie_kit.web.auth import AnyCaller
from balie_rag.api.routes import COLLECTION, CollectionName, FilterParameter, Rag
from balie_rag.index.filters import TagFilter, tag_filter
from balie_rag.ingestion.metadata import normalised_filter

router = APIRouter(tags=["tables"])


@router.get(f"{COLLECTION}/tables", summary="List the tables, with their columns and usual values")
async def list_tables(
    collection: CollectionName,
    caller: AnyCaller,
    rag: Rag,
    filter: FilterParameter,
    audience: Annotated[Audience, Query(description="`staff` includes their rows.")] = "customer",
) -> TableList:
    wanted = _wanted(caller, filter, audience)
    found = await rag.collections.find(caller.account, collection)
    return TableList(items=[entry.info for entry in await rag.tables.visible(found, wanted)])


@router.post(f"{COLLECTION}/tables/query", summary="Filter and sort the rows of a table")
async def query_table(
    collection: CollectionName, body: TableQuery, caller: AnyCaller, rag: Rag
) -> TableRows:
    wanted = _wanted(caller, body.filter, body.audience)
    found = await rag.collections.find(caller.account, collection)
    return await rag.tables.query(found, wanted, body)


def _wanted(caller: AnyCaller, filter: Filter | None, audience: Audience) -> TagFilter:
    if audience == "staff" and caller.role == "service":
        raise Forbidden("Rows for staff need the role admin or support; yours is service.")
    return tag_filter(normalised_filter(filter), staff=audience == "staff")
