"""Builds the gaps' API, and the sweep that takes erased customers' wordings back."""

from balie_agent.console.knowledge import Knowledge
from balie_agent.reports.gaps.closing import GapClosing
from balie_agent.reports.gaps.drafts import Drafts
from balie_agent.reports.gaps.listing import GapList
from balie_agent.reports.gaps.wordings import Wordings
from balie_agent.reports.routes import gaps_router
from balie_agent.wiring.core import Core, Part
from balie_kit.llm.prices import PriceList
from balie_kit.llm.providers import build_models
from balie_kit.work.ports import Chore


def build_wordings(core: Core) -> Wordings:
    # Any collection: the agent that was taught may since have been given another.
    return Wordings(core.database, Knowledge(core.config, core.rag.send).call_any)


def build_gaps(core: Core) -> Part:
    database, config = core.database, core.config
    call, wordings = Knowledge(config, core.rag.send).call, build_wordings(core)
    models = build_models(core.settings)
    core.closing.push_async_callback(models.close)
    router = gaps_router(
        GapList(database, config, core.rag.embed, call, has_model=models.main is not None),
        GapClosing(database, config, call, wordings),
        Drafts(database, config, models.main, PriceList(config.prices), core.spend),
    )
    return Part(routers=[router], chores=[Chore("forget_wordings", 60, wordings.forget_orphans)])
