"""What every part of the agent API is built from, and what a part contributes."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter

from balie_agent.adapters.rag_client import RagClient
from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs.intake import Intake
from balie_agent.runs.outage_log import OutageLog
from balie_agent.runs.spend import Spend
from balie_agent.settings import Settings
from balie_agent.staff.handling import Handling
from balie_agent.staff.queues import Queues
from balie_agent.versions.store import Versions
from balie_kit.database import Database
from balie_kit.web.auth import SessionLookup
from balie_kit.work.ports import Chore, Wake, WorkQueue


@dataclass(frozen=True)
class Core:
    settings: Settings
    config: Config
    database: Database
    versions: Versions
    wake: Wake
    channels: Channels
    outbox: Outbox
    handoffs: Handoffs
    intake: Intake
    queues: Queues
    handling: Handling
    spend: Spend
    outages: OutageLog
    rag: RagClient
    closing: AsyncExitStack  # push what must be closed at shutdown


@dataclass(frozen=True)
class Part:
    routers: Sequence[APIRouter] = ()
    queues: Sequence[WorkQueue[Any]] = ()
    chores: Sequence[Chore] = ()
    sessions: SessionLookup | None = None


def build_core(settings: Settings, wake: Wake) -> Core:
    config = settings.load_config()
    database = Database(settings.database_url_of("agent"), settings.database_timeout_seconds)
    rag = RagClient(settings.rag_url, config)
    closing = AsyncExitStack()
    closing.push_async_callback(database.close)
    closing.push_async_callback(rag.close)
    channels = Channels()
    outbox = Outbox(config, channels, wake)
    handoffs, intake = Handoffs(config, outbox), Intake(config, channels, wake)
    queues = Queues(database, channels, outbox, handoffs, intake)
    return Core(
        settings=settings,
        config=config,
        database=database,
        versions=Versions(database, config),
        wake=wake,
        channels=channels,
        outbox=outbox,
        handoffs=handoffs,
        intake=intake,
        queues=queues,
        handling=Handling(queues, outbox, handoffs),
        spend=Spend(database, config, outbox),
        outages=OutageLog(database),
        rag=rag,
        closing=closing,
    )
