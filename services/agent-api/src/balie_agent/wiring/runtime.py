"""Builds runs, tools and effects."""

import structlog

from balie_agent.adapters.business_api import BusinessApi
from balie_agent.commerce.customer_orders import CustomerOrders
from balie_agent.commerce.routes import orders_router
from balie_agent.effects.decisions import Decisions
from balie_agent.effects.ledger import Ledger
from balie_agent.effects.queue import EffectQueue
from balie_agent.effects.routes import effects_router
from balie_agent.effects.sender import Sender
from balie_agent.health import probes
from balie_agent.runs.abandoning import Abandoning
from balie_agent.runs.agent_routes import agents_router
from balie_agent.runs.agents import Agents
from balie_agent.runs.case import Cases
from balie_agent.runs.closing import Closing
from balie_agent.runs.host import Resources
from balie_agent.runs.journal import Journals
from balie_agent.runs.lookup import Lookup
from balie_agent.runs.metering import Meter
from balie_agent.runs.prefetch import PrefetchQueue
from balie_agent.runs.queue import RunQueue
from balie_agent.runs.routes import runs_router
from balie_agent.runs.runner import Runner
from balie_agent.runs.service import Runs
from balie_agent.runs.shared_texts import SharedTexts
from balie_agent.tools.executor import Executor
from balie_agent.tools.paging import ReadData
from balie_agent.tools.registry import Registry
from balie_agent.wiring.agent_settings import build_agent_settings
from balie_agent.wiring.core import Core, Part
from balie_agent.wiring.shops import build_orders
from balie_agent.wiring.toolsets import build_all_toolsets
from balie_kit.llm.providers import build_models
from balie_kit.work.ports import Chore

log = structlog.get_logger()


def build_runtime(core: Core) -> Part:
    config, database, lease_seconds = core.config, core.database, core.settings.lease_seconds
    models, http = build_models(core.settings), BusinessApi()
    prices = models.prices(config.prices)
    toolsets, listings = build_all_toolsets(core, http)
    core.closing.push_async_callback(models.close)
    core.closing.push_async_callback(http.close)
    for model in filter(None, (models.main, models.judge)):
        if not prices.knows(model.name):
            log.warning(
                "price_unknown", model=model.name, fix="Add it under `prices` in balie.yaml."
            )
    model_name = models.main.name if models.main else None

    ledger = Ledger(database, config, core.outbox, core.handoffs)
    sender, pages = Sender(ledger), ReadData(database)
    orders = build_orders(config, http, database)
    registry = Registry(config, toolsets, core.rag, pages, orders)
    lookup = Lookup(core.rag, has_judge=models.judge is not None)
    closing = Closing(database, core.outbox, core.handoffs, core.spend, core.outages)
    meter = Meter(prices, core.spend, core.outages)
    prober = probes.Probes(database, config, core.outages, models, core.rag)
    cases = Cases(database, core.versions, core.channels)
    texts = SharedTexts(database)
    resources = Resources(
        database,
        cases,
        models,
        lookup,
        registry,
        Executor(pages),
        meter,
        closing,
        sender,
        config,
        texts,
    )
    runner = Runner(resources, Journals(database, texts))
    abandoning = Abandoning(database, config, core.outbox, core.handoffs)
    return Part(
        routers=[
            runs_router(database, Runs(database, runner)),
            agents_router(Agents(database, config, registry, core.spend, model_name)),
            effects_router(database, Decisions(core.config, ledger, registry.operation, core.wake)),
            orders_router(CustomerOrders(database, orders)),
            *build_agent_settings(core, resources).routers,
        ],
        queues=[
            PrefetchQueue(database, cases, lookup),
            RunQueue(database, config, runner, abandoning, lease_seconds),
            EffectQueue(database, ledger, sender, registry.operation, lease_seconds),
        ],
        chores=[
            *listings,
            Chore("prune_shared_texts", 3600, texts.prune),
            Chore("follow_outages", probes.CHORE_SECONDS, prober.follow_up),
        ],
    )
