"""Builds the service's parts, starts its background work, and closes it all again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import structlog

from balie_contracts.documents import CollectionSettings
from balie_kit.database import Database
from balie_kit.errors import Misconfigured
from balie_kit.llm.providers import build_models
from balie_kit.work.worker import Worker
from balie_migrations import require_current
from balie_rag.adapters.url_fetcher import UrlFetcher
from balie_rag.answering.service import Answerer
from balie_rag.answering.spend import Meter
from balie_rag.config import Config, Knowledge
from balie_rag.index.ports import Index
from balie_rag.inference.models import Models, load_models
from balie_rag.ingestion.preparation import Preparer
from balie_rag.ingestion.readers import Limits
from balie_rag.ingestion.service import Ingestor
from balie_rag.ingestion.wordings import WordingPreparer
from balie_rag.jobs.handlers import Handlers
from balie_rag.jobs.intake import Intake
from balie_rag.jobs.queue import JobQueue
from balie_rag.jobs.worker import Ingesting
from balie_rag.library.collections import Collections
from balie_rag.library.documents import Documents
from balie_rag.library.search import Search
from balie_rag.library.sites import Sites
from balie_rag.library.upkeep import Upkeep
from balie_rag.retrieval.search import Searcher
from balie_rag.settings import Settings
from balie_rag.sources.file import sync_file
from balie_rag.sources.ports import Source
from balie_rag.sources.site.sync import sync_site
from balie_rag.sources.url import sync_url
from balie_rag.store.indexer import Indexer
from balie_rag.tables.store import Tables

log = structlog.get_logger()


@dataclass(frozen=True)
class Services:
    database: Database
    models: Models
    index: Index
    limits: Limits
    ingestor: Ingestor
    queue: JobQueue
    intake: Intake
    collections: Collections
    documents: Documents
    sites: Sites
    search: Search
    tables: Tables
    answerer: Answerer


@asynccontextmanager
async def running(
    settings: Settings, config: Config, database: Database, models: Models | None = None
) -> AsyncIterator[Services]:
    knowledge = config.knowledge
    async with AsyncExitStack() as stack:
        stack.push_async_callback(database.close)
        await require_current(database, "rag")
        language_models = build_models(settings)
        stack.push_async_callback(language_models.close)
        prices = language_models.prices(config.prices)
        for model in filter(None, (language_models.main, language_models.judge)):
            if not await asyncio.to_thread(prices.knows, model.name):
                log.warning("model_price_unknown", model=model.name, fix="Add it to `prices:`.")
        if models is None:
            names = (knowledge.embedder, knowledge.reranker)
            threads = settings.inference_threads
            models = await asyncio.to_thread(load_models, *names, threads=threads)
            stack.callback(models.close)
        index = await _open_index(settings, database, models.dimensions)
        stack.push_async_callback(index.close)

        preparer = Preparer(database, models)
        indexer = Indexer(database, index, preparer.embedder)
        defaults = CollectionSettings(
            chunk_tokens=knowledge.chunk_tokens,
            chunk_overlap=knowledge.chunk_overlap,
            cache_augmented=False,
        )
        wordings = WordingPreparer(database, models, preparer.embedder)
        ingestor = Ingestor(database, indexer, preparer, wordings, defaults)
        queue = JobQueue(database, settings.lease_seconds)
        max_tokens = knowledge.cache_augmented_max_tokens
        tables = Tables(database)
        search = Search(database, indexer, ingestor, Searcher(models), tables, max_tokens)
        meter = Meter(database, prices, knowledge.answers.daily_spend_usd)
        services = Services(
            database=database,
            models=models,
            index=index,
            limits=knowledge.limits,
            ingestor=ingestor,
            queue=queue,
            intake=Intake(database, queue),
            collections=Collections(database, indexer, ingestor, queue),
            documents=Documents(database, ingestor, queue),
            sites=Sites(database, ingestor, queue),
            search=search,
            tables=tables,
            answerer=Answerer(search, language_models, meter, knowledge.answers),
        )
        await services.collections.reindex_outdated()

        handlers = Handlers(database, queue, ingestor, _sources(knowledge))
        ingesting = Ingesting(database, queue, handlers.handle, preparer.embedder)
        worker = Worker([ingesting], Upkeep(database, indexer, services.intake, queue).schedule())
        queue.wake = worker.wake
        with structlog.contextvars.bound_contextvars(service="rag"):
            # A job can take minutes, and the next process skips what it had stored.
            await stack.enter_async_context(worker.running(drain_seconds=0))
        yield services


def _sources(knowledge: Knowledge) -> dict[str, Source]:
    """By the kind of their jobs."""
    limits = knowledge.limits
    fetch = UrlFetcher(allow_private=knowledge.allow_private_urls, limits=limits).fetch
    return {
        "file": partial(sync_file, limits),
        "url": partial(sync_url, fetch, limits),
        "site": partial(sync_site, fetch, limits, knowledge.site_pause_seconds),
    }


async def _open_index(settings: Settings, database: Database, dimensions: int) -> Index:
    # Only the adapter in use is imported: each library takes tens of megabytes.
    if settings.index == "pgvector":
        if database.server is None:
            raise Misconfigured("BALIE_INDEX=pgvector needs PostgreSQL: set BALIE_DATABASE_URL.")
        from balie_rag.adapters.pgvector import PgvectorIndex

        return await PgvectorIndex.connect(database.server, dimensions)
    if settings.qdrant_url:
        from balie_rag.adapters.qdrant_server import QdrantServerIndex

        key = settings.qdrant_api_key
        api_key = key.get_secret_value() if key else None
        return QdrantServerIndex(settings.qdrant_url, api_key, dimensions)
    from balie_rag.adapters.qdrant_edge import EdgeIndex

    return EdgeIndex(settings.data_dir / "index", dimensions)
