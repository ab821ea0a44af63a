"""Builds the gauges that describe the whole installation, and the health banner's API."""

from balie_agent.health.routes import health_router
from balie_agent.health.troubles import Troubles
from balie_agent.monitoring import Gauges
from balie_agent.wiring.core import Core, Part
from balie_kit.work.ports import Chore


def build_monitoring(core: Core) -> Part:
    gauges = Gauges(core.database, core.config, core.spend)
    troubles = Troubles(core.database, core.config, core.channels, core.spend)
    return Part(
        routers=[health_router(troubles)], chores=[Chore("measure_gauges", 10, gauges.measure)]
    )
