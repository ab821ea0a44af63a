"""One web page or file, by its address."""

from balie_rag.ingestion.readers import Limits, read_file
from balie_rag.ingestion.service import Provenance
from balie_rag.schema import Document
from balie_rag.sources.ports import Fetch
from balie_rag.sources.sync import Sync


async def sync_url(fetch: Fetch, limits: Limits, sync: Sync) -> list[str]:
    page = await fetch(sync.source)
    documents = sync.by_id(
        await read_file(
            page.name, page.data, limits=limits, media_type=page.media_type, url=page.url
        )
    )
    earlier = await sync.stored(Document.source == sync.source)
    # A page that a site brought in for staff must not be published by adding it again.
    fields = (earlier[0].upload_fields if earlier else {}) | sync.job.options["metadata"]
    await sync.store_all(documents, Provenance(sync.source, None, fields))
    await sync.remove(old for old in earlier if old.id not in documents)
    return list(documents)
