"""An uploaded file."""

from typing import Any

from balie_kit.errors import Conflict
from balie_rag.ingestion.readers import Limits, read_file
from balie_rag.ingestion.service import Provenance
from balie_rag.schema import Document, Upload
from balie_rag.sources.sync import Sync, file_digest
from balie_rag.sources.versions import earlier_versions


async def sync_file(limits: Limits, sync: Sync) -> list[str]:
    options, progress = sync.job.options, sync.progress
    async with sync.database.read() as session:
        upload = await session.get(Upload, sync.job.id)
    if upload is None:
        raise Conflict("The upload was cancelled.")
    earlier = await sync.stored(Document.source == sync.source)
    replaced = earlier or await sync.stored(Document.id == sync.source)
    # Forgetting to repeat `audience: staff` must not publish the file.
    fields = (_inherited(replaced[0], sync) if replaced else {}) | options["metadata"]
    circumstances = [options[name] for name in ("name", "media_type", "origin")]
    digest = await file_digest(upload.data, circumstances, fields)
    if earlier and earlier[0].id == sync.source and sync.is_current(earlier[0], digest):
        progress.documents_total = progress.documents_done = 1
        return [sync.source]

    documents = sync.by_id(
        await read_file(
            options["name"], upload.data, limits=limits, media_type=options["media_type"]
        )
    )
    if not replaced:
        progress.looks_like = await earlier_versions(sync, list(documents.values()))
        if progress.looks_like and options.get("if_similar") == "ask":
            raise Conflict(
                f"{options['name']}: it looks like a new version of `{progress.looks_like[0]}`."
                " Replace that one, or keep both."
            )
    whole = digest if len(documents) == 1 else None
    await sync.store_all(documents, Provenance(sync.source, options["origin"], fields, whole))
    # A file of this name from another folder is the same file if their lines share an id.
    origins = {options["origin"]}
    if options["replace"]:
        origins |= {old.origin for old in earlier if old.id in documents}
    await sync.remove(old for old in earlier if old.id not in documents and old.origin in origins)
    return list(documents)


def _inherited(replaced: Document, sync: Sync) -> dict[str, Any]:
    """What a file said inside it is for its next version to say again. Another file that is put
    in its place may not know that it was for staff.
    """
    if replaced.source != sync.source:
        return replaced.fields
    name, origin = sync.job.options["name"], sync.job.options["origin"]
    is_same_file = sync.source.endswith(name) and origin == replaced.origin
    stays_hidden = replaced.id == sync.source and replaced.fields.get("audience") == "staff"
    return replaced.upload_fields | (
        {"audience": "staff"} if stays_hidden and not is_same_file else {}
    )
