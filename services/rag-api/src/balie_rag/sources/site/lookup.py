"""Finds a stored site by any spelling of its address."""

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_rag.schema import Site
from balie_rag.sources.site.addresses import is_same_site


async def site_at(session: AsyncSession, collection_id: str, url: str) -> Site | None:
    sites = await session.scalars(select(Site).filter_by(collection_id=collection_id))
    return next((site for site in sites if is_same_site(site.url, url)), None)
