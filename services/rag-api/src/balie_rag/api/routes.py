"""The parameters and paging that all routes share."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, Path, Query, Request

from balie_contracts.base import Name, Page
from balie_rag.wiring import Services

Item = TypeVar("Item")

COLLECTION = "/v1/collections/{collection}"


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Rag = Annotated[Services, Depends(_services)]
CollectionName = Annotated[Name, Path(examples=["default"])]
Cursor = Annotated[str | None, Query(max_length=1024, description="`next_cursor` of a page.")]
Limit = Annotated[int, Query(ge=1, le=1000)]


def page_of(items: Sequence[Item], limit: int, cursor_of: Callable[[Item], object]) -> Page[Item]:
    """`items` was asked for with `limit + 1`: an extra one means that there is more."""
    more = len(items) > limit
    cursor = str(cursor_of(items[limit - 1])) if more else None
    return Page(items=list(items[:limit]), next_cursor=cursor)
