"""The parameters and paging that all routes share."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, Path, Query, Request
from pydantic import TypeAdapter, ValidationError

from balie_contracts.base import Name, Page
from balie_contracts.rag import Filter
from balie_kit.config_file import describe
from balie_kit.errors import Invalid
from balie_rag.wiring import Services

Item = TypeVar("Item")

COLLECTION = "/v1/collections/{collection}"

_FILTER: TypeAdapter[Filter | None] = TypeAdapter(Filter | None)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _filter(
    filter: Annotated[str | None, Query(description="As in a search, written as JSON.")] = None,
) -> Filter | None:
    try:
        return _FILTER.validate_json(filter or "null")
    except ValidationError as error:
        raise Invalid(f"filter: {describe(error.errors())}") from None


Rag = Annotated[Services, Depends(_services)]
CollectionName = Annotated[Name, Path(examples=["default"])]
Cursor = Annotated[str | None, Query(max_length=1024, description="`next_cursor` of a page.")]
FilterParameter = Annotated[Filter | None, Depends(_filter)]
Limit = Annotated[int, Query(ge=1, le=1000)]


def page_of(items: Sequence[Item], limit: int, cursor_of: Callable[[Item], object]) -> Page[Item]:
    """`items` was asked for with `limit + 1`: an extra one means that there is more."""
    more = len(items) > limit
    cursor = str(cursor_of(items[limit - 1])) if more else None
    return Page(items=list(items[:limit]), next_cursor=cursor)
